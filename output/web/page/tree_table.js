// The top-down and the bottom-up table. Rows are known by their path of functions, so those that
// were opened stay open through every change of the selection.
import {button, emptyNote, figure, link, make, refill, runKey, tag} from './dom.js';
import {BottomUp, TopDown} from './outline.js';
import {remembered} from './run.js';
import {changeCell} from './summary.js';
import {counted, fittedName} from './text.js';

/**
 * @typedef {import('./outline.js').Branch} TableBranch
 * @typedef {{title: string, kind: string, value: (branch: TableBranch) => number,
 *            cell: (branch: TableBranch) => HTMLElement}} Column
 * @typedef {{key: number, depth: number, parent: ?TableRow, branch: ?TableBranch, unlisted: number,
 *            open: ?boolean}} TableRow Without a branch it stands for `unlisted` siblings. `open` is null for a leaf.
 */

const FIRST_ROOTS = 60;
const FIRST_CHILDREN = 20;
const MOST_ROWS_UNASKED = 100;
const DEEPEST_INDENT = 28;

/**
 * @param {import('./figures.js').Figures} figures
 * @param {'self'|'total'} part
 * @returns {Column[]}
 */
function columnsOf(figures, part) {
  const title = part === 'self' ? 'Self' : 'Total';
  /** @type {(heading: string, value: Column['value']) => Column} */
  const amount = (heading, value) => ({
    title: heading, kind: 'figure wide', value, cell: (branch) => figure(value(branch) > 0 && figures.text(value(branch)), 0, 'wide'),
  });
  const after = (/** @type {TableBranch} */ branch) => branch[part];
  const before = (/** @type {TableBranch} */ branch) => branch[`${part}Before`];
  if (!figures.before) {
    const cell = (/** @type {TableBranch} */ branch) => figure(
        after(branch) > 0 && figures.percent(after(branch)), after(branch) / figures.profile.total);
    return [{title: `${title} %`, kind: 'figure', value: after, cell}, amount(title, after)];
  }
  return [{title: `${title} Δ`, kind: 'figure change', value: (branch) => Math.abs(after(branch) - before(branch)),
           cell: (branch) => changeCell(figures, before(branch), after(branch), (branch.noise & (part === 'self' ? 1 : 2)) !== 0)},
          amount(figures.sideNames[0], before), amount(figures.sideNames[1], after)];
}

export class TreeTable {
  /**
   * @param {import('./session.js').Session} session
   * @param {boolean} isTopDown
   */
  constructor(session, isTopDown) {
    this.session = session;
    this.isTopDown = isTopDown;
    this.hint = `${isTopDown ? 'Callers stand above their callees.' : 'Open a function to see through which callers its values came.'} ` +
        'Self is a function’s own value; total includes what it calls.\n' +
        `Click a row for its details. Double-click to focus on its ${isTopDown ? 'path' : 'function'}.\n` +
        'Keys: arrows move, open and close; Enter focuses.';
    /** The column; one past the last sorts by name. */
    this.sorting = {column: 0, reversed: false};
    /** @type {Map<string, number>} */
    this.keys = new Map();
    /** @type {Map<number, boolean>} By key: what the user opened or closed. */
    this.opened = new Map();
    /** @type {Map<number, number>} By key: how many of its children are listed. */
    this.listed = new Map();
    /** @type {TableRow[]} */
    this.rows = [];
    /** @type {Column[]} */
    this.columns = [];
    this.cursor = 0;
    /** @type {unknown[]} What the rows were made from. */
    this.inputs = [];
    this.head = make('tr');
    this.body = make('tbody');
    this.nothing = make('div');
    this.element = make('div', {class: 'scroller'}, make(
        'table', {role: 'treegrid', 'aria-label': isTopDown ? 'Top-down' : 'Bottom-up'}, make('thead', {}, this.head), this.body),
        this.nothing);
    this.body.addEventListener('click', (event) => this.click(event));
    this.body.addEventListener('keydown', (event) => this.press(event));
  }

  /** @param {import('./figures.js').Figures} figures */
  show(figures) {
    const {search, pickedFunction} = this.session;
    // Arriving with a function that was picked elsewhere, the bottom-up table opens it.
    const current = this.rows.find(({key}) => key === this.cursor);
    const arrives = !this.isTopDown && pickedFunction !== null && current?.branch?.function !== pickedFunction;
    if (arrives) this.opened.set(this.cursor = this.keyOf(0, pickedFunction, false), true);
    if (arrives || this.inputs[0] !== figures || this.inputs[1] !== search) this.rebuild();
    else this.markRows();
    if (arrives) this.body.querySelector('[tabindex="0"]')?.scrollIntoView({block: 'nearest'});
  }

  /**
   * @param {number} parent
   * @param {number} index Of the function.
   * @param {boolean} inlined
   */
  keyOf(parent, index, inlined) { return remembered(this.keys, `${parent} ${index} ${inlined}`, () => this.keys.size + 1); }

  rebuild() {
    const {figures, search} = this.session;
    if (!figures) return;
    this.inputs = [figures, search];
    const parts = /** @type {('self'|'total')[]} */ (this.isTopDown ? ['total', 'self'] : ['self', 'total']);
    // A comparison has room for both sides of one part, and the change of the other.
    this.columns = [...columnsOf(figures, parts[0]), ...columnsOf(figures, parts[1]).slice(0, figures.before ? 1 : 2)];
    const hadFocus = this.body.contains(document.activeElement);
    this.rows = this.listRows(figures);
    refill(this.head, ...[...this.columns, {title: 'Function', kind: ''}].map((column, index) => this.heading(column, index)),
           !figures.run.data.diff && make('th', {class: 'module', scope: 'col'}, 'Module'));
    this.body.replaceChildren(...this.rows.map((row) => this.makeRow(row)));
    refill(this.nothing, this.rows.length === 0 && emptyNote(
        'No function here matches the search.',
        figures.folded && figures.run.tree.hasInternals && 'Tick “Library internals” to look inside MPI calls and OpenMP waits. ',
        button('Clear the search', () => this.session.change({search: ''}))));
    this.markRows();
    if (hadFocus) /** @type {?HTMLElement} */ (this.body.querySelector('[tabindex="0"]'))?.focus({preventScroll: true});
  }

  /**
   * @param {{title: string, kind: string}} column
   * @param {number} index
   */
  heading({title, kind}, index) {
    const {column, reversed} = this.sorting;
    const cell = make('th', {class: kind, scope: 'col'}, link(title, () => {
      this.sorting = {column: index, reversed: index === column && !reversed};
      this.rebuild();
    }));
    if (index === column) cell.setAttribute('aria-sort', reversed === (index < this.columns.length) ? 'ascending' : 'descending');
    return cell;
  }

  /** @param {TableBranch[]} branches */
  sorted(branches) {
    const {lowerNames} = this.session.run;
    const column = this.columns[this.sorting.column];
    if (column) branches.sort((a, b) => column.value(b) - column.value(a) || b.weight - a.weight);
    else branches.sort((a, b) => (lowerNames[a.function] < lowerNames[b.function] ? -1 : 1));
    return this.sorting.reversed ? branches.reverse() : branches;
  }

  /** @param {import('./figures.js').Figures} figures */
  listRows(figures) {
    const {search, run} = this.session;
    const outline = this.isTopDown ? new TopDown(figures) : new BottomUp(figures);
    const leads = search && outline instanceof TopDown ? outline.leadingTo(search.found) : null;
    const isOnTheWay = (/** @type {TableBranch} */ branch) => branch.nodes.some((node) => leads?.[node]);
    const hot = 0.1 * (figures.profile.total + (figures.before?.total ?? 0));
    /** @type {TableRow[]} */
    const rows = [];
    /** @type {TableRow[]} The next one is last. */
    const waiting = [];
    /** @type {(parent: ?TableRow, branches: TableBranch[]) => void} */
    const queue = (parent, branches) => {
      const [above, depth] = [parent?.key ?? 0, (parent?.depth ?? -1) + 1];
      const most = this.listed.get(above) ?? (parent ? FIRST_CHILDREN : FIRST_ROOTS);
      const shown = this.sorted(branches).filter(
          (branch, place) => place < most || (!parent && branch.function === this.session.pickedFunction));
      if (shown.length < branches.length) {
        waiting.push({key: this.keyOf(above, -1, false), depth, parent, branch: null, unlisted: branches.length - shown.length, open: null});
      }
      for (const branch of shown.reverse()) {
        waiting.push({key: this.keyOf(above, branch.function, branch.inlined), depth, parent, branch, unlisted: 0, open: null});
      }
    };
    queue(null, outline.roots().filter((branch) => !search || (leads ? isOnTheWay(branch) : search.found[branch.function])));
    for (let row; (row = waiting.pop());) {
      rows.push(row);
      const {branch} = row;
      if (!branch) continue;
      const isAsked = this.opened.get(row.key);
      if (!this.isTopDown && row.depth === 0 && !isAsked) {
        // Finding a function's callers takes a pass over the whole tree.
        row.open = false;
        continue;
      }
      const isFound = search && (search.found[branch.function] || search.below[branch.nodes[0]]);
      const children = outline.children(branch).filter((child) => !leads || isFound || isOnTheWay(child));
      if (children.length === 0) continue;
      const opensUnasked = leads ? children.some(isOnTheWay) : this.isTopDown ? branch.weight >= hot :
          children.length === 1 && row.depth < 4 && run.names[branch.function] !== run.names[children[0].function];
      row.open = isAsked ?? (opensUnasked && rows.length + waiting.length < MOST_ROWS_UNASKED);
      if (row.open) queue(row, children);
    }
    return rows;
  }

  /** @param {TableRow} row */
  makeRow({branch, depth, open, unlisted}) {
    const {run, search} = this.session;
    const name = make('td', {class: 'indented', style: `--depth:${Math.min(depth, DEEPEST_INDENT)}`},
                      make('span', {class: 'twisty', 'aria-hidden': 'true'}),
                      depth > DEEPEST_INDENT && make('span', {class: 'muted'}, `${depth + 1} `));
    if (branch) {
      name.append(make('span', {class: search?.found[branch.function] ? 'code matched' : 'code'}, fittedName(run.names[branch.function], 72)));
      if (branch.inlined) name.append(tag('inlined'));
      if (branch.wait > 0) name.append(tag(`blocked in ${run.data.texts[branch.wait]}`));
    } else {
      name.append(make('span', {class: 'muted'}, `Show more of ${counted(unlisted, 'other')}`));
    }
    const element = make(
        'tr', {'aria-level': `${depth + 1}`}, ...this.columns.map(({cell, kind}) => (branch ? cell(branch) : make('td', {class: kind}))),
        name, !run.data.diff && make('td', {class: 'module'}, branch && run.data.functions[branch.function][1]));
    if (open !== null) element.setAttribute('aria-expanded', `${open}`);
    return element;
  }

  markRows() {
    const {pickedFunction, pickedFrame} = this.session;
    const cursor = Math.max(this.rows.findIndex(({key}) => key === this.cursor), 0);
    this.rows.forEach(({branch}, place) => {
      const isPicked = branch?.function === pickedFunction &&
          (this.isTopDown ? pickedFrame === null || branch.nodes.includes(pickedFrame) : place === cursor);
      this.body.rows[place].setAttribute('aria-selected', `${isPicked}`);
      this.body.rows[place].tabIndex = place === cursor ? 0 : -1;
    });
  }

  /** @param {?TableRow} [row] */
  moveTo(row) {
    if (!row) return;
    this.cursor = row.key;
    this.body.rows[this.rows.indexOf(row)].focus();
    if (row.branch) this.session.pick(row.branch.function, this.isTopDown ? row.branch.nodes[0] : null);
    this.markRows();
  }

  /** @param {TableRow} row */
  toggle(row) {
    this.opened.set(row.key, !row.open);
    this.rebuild();
  }

  /** @param {TableRow} row */
  activate({branch, parent}) {
    if (branch) return this.isTopDown ? this.session.focusOnPath(branch.nodes[0]) : this.session.focusOnFunction(branch.function);
    this.listed.set(parent?.key ?? 0, 100 + (this.listed.get(parent?.key ?? 0) ?? (parent ? FIRST_CHILDREN : FIRST_ROOTS)));
    return this.rebuild();
  }

  /** @param {Event} event */
  rowOf({target}) { return this.rows[/** @type {Element} */ (target).closest('tr')?.sectionRowIndex ?? -1]; }

  /** @param {MouseEvent} event */
  click(event) {
    const row = this.rowOf(event);
    if (!row) return;
    if (row.open !== null && /** @type {Element} */ (event.target).matches('.twisty')) this.toggle(row);
    else if (!row.branch || event.detail === 2) this.activate(row);
    else this.moveTo(row);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const row = this.rowOf(event);
    const by = (/** @type {number} */ places) => this.moveTo(
        this.rows[Math.min(Math.max(this.rows.indexOf(row) + places, 0), this.rows.length - 1)]);
    runKey(event, {
      ArrowUp: () => by(-1),
      ArrowDown: () => by(1),
      PageUp: () => by(-15),
      PageDown: () => by(15),
      Home: () => by(-Infinity),
      End: () => by(Infinity),
      ArrowRight: () => (row.open === false ? this.toggle(row) : by(1)),
      ArrowLeft: () => (row.open ? this.toggle(row) : this.moveTo(row.parent)),
      ' ': () => by(0),
      Enter: () => this.activate(row),
    });
  }
}
