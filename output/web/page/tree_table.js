import {figure, make, showStatus, table} from './dom.js';
import {ROOT} from './model.js';

/**
 * A row that may be opened. Its children are worked out only then.
 * @typedef {object} Branch
 * @property {number} function
 * @property {number} value
 * @property {?number} other The second pair of columns.
 * @property {string[]} tags
 * @property {?(() => Branch[])} children Heaviest first.
 */

const ROWS_AT_ONCE = 200;
const DEEPEST_OPENED = 60;

/**
 * @param {import('./model.js').Model} model
 * @param {number} parent
 * @returns {Branch[]}
 */
function calleeBranches(model, parent) {
  return model.children(parent).map((node) => ({
    function: model.report.tree[node].function,
    value: model.total(node),
    other: model.self(node),
    tags: model.tags(node),
    children: model.children(node).length > 0 ? () => calleeBranches(model, node) : null,
  }));
}

/**
 * @param {import('./model.js').Model} model
 * @param {[number, number][]} strands Exclusive values, each with the node it was traced up to.
 * @returns {Branch[]}
 */
function callerBranches(model, strands) {
  /** @type {Map<number, {value: number, inlined: boolean, above: [number, number][]}>} */
  const groups = new Map();
  for (const [node, value] of strands) {
    const entry = model.report.tree[node];
    const group = groups.get(entry.function) ?? {value: 0, inlined: true, above: []};
    groups.set(entry.function, group);
    group.value += value;
    group.inlined &&= entry.inlined ?? false;
    if (entry.parent !== null) group.above.push([entry.parent, value]);
  }
  return [...groups].map(([index, {value, inlined, above}]) => ({
    function: index,
    value,
    other: null,
    tags: inlined ? ['inlined'] : [],
    children: above.length > 0 ? () => callerBranches(model, above) : null,
  })).sort((a, b) => b.value - a.value);
}

/** @param {import('./model.js').Model} model */
function functionBranches(model) {
  /** @type {[number, number][]} */
  const strands = [];
  model.report.tree.forEach((_, node) => {
    if (model.self(node) > 0) strands.push([node, model.self(node)]);
  });
  const branches = callerBranches(model, strands);
  for (const branch of branches) {
    branch.other = model.report.functions[branch.function].inclusive[model.metricIndex];
  }
  return model.matches ? branches.filter((branch) => model.isMatch(branch.function)) : branches;
}

/** The top-down table, which a search narrows to the matches' callees, or the bottom-up one. */
export class TreeTable {
  /**
   * @param {import('./model.js').Model} model
   * @param {boolean} topDown
   */
  constructor(model, topDown) {
    this.model = model;
    this.topDown = topDown;
    this.shown = '';
    /** @type {WeakMap<Element, () => void>} */
    this.toggles = new WeakMap();
    this.body = make('tbody');
    const [first, second] = topDown ? ['Total', 'Self'] : ['Self', 'Total'];
    const grid = table([[`${first} %`, 'figure'], [first, 'figure'], [`${second} %`, 'figure'],
                        [second, 'figure'], [topDown ? 'Function, then its callees' :
                        'Function, then its callers', 'name'], ['Module', 'module']], this.body);
    grid.setAttribute('role', 'treegrid');
    this.parts = [make('div', {class: 'scroller'}, grid)];
    this.hint = 'Click a row to open it. Keys: arrows move, open and close.';
    this.body.addEventListener('keydown', (event) => this.press(event));
  }

  refresh() {
    const {model} = this;
    const wanted = `${model.metricIndex} ${model.matches?.map(Number).join('')}`;
    if (wanted === this.shown) return;
    this.shown = wanted;
    this.body.replaceChildren(...this.rowsFor(this.topDown ? this.roots() : functionBranches(model), 1));
    this.body.firstElementChild?.setAttribute('tabindex', '0');
    if (!this.topDown) return;
    // Opening a row puts its children next, so this follows every heavy path.
    let row = this.body.firstElementChild;
    for (; row; row = row.nextElementSibling) {
      const heavy = Number(row.getAttribute('data-share')) >= 0.1;
      if (heavy && levelOf(row) < DEEPEST_OPENED && row.ariaExpanded) this.toggles.get(row)?.();
    }
  }

  /** @returns {Branch[]} */
  roots() {
    const {model} = this;
    if (!model.matches) return calleeBranches(model, ROOT);
    const found = [];
    for (const pending = [ROOT]; pending.length > 0;) {
      const parent = pending.pop() ?? ROOT;
      for (const [index, branch] of calleeBranches(model, parent).entries()) {
        if (model.isMatch(branch.function)) found.push(branch);
        else pending.push(model.children(parent)[index]);
      }
    }
    return found.sort((a, b) => b.value - a.value);
  }

  /**
   * @param {Branch[]} branches
   * @param {number} level
   * @returns {HTMLElement[]}
   */
  rowsFor(branches, level) {
    const rows = branches.slice(0, ROWS_AT_ONCE).map((branch) => this.rowFor(branch, level));
    const rest = branches.slice(ROWS_AT_ONCE);
    if (rest.length === 0) return rows;
    const more = make('tr', {tabindex: '-1', 'aria-level': `${level}`},
                      make('td', {colspan: '4'}), make('td', {class: 'muted'}, `${rest.length} more\u2026`));
    this.attach(more, () => {
      const added = this.rowsFor(rest, level);
      more.replaceWith(...added);
      added[0].focus();
    });
    return [...rows, more];
  }

  /**
   * @param {Branch} branch
   * @param {number} level
   */
  rowFor({function: index, value, other, tags, children}, level) {
    const {model} = this;
    const {name, module} = model.report.functions[index];
    const share = value / model.metric.total;
    const indent = `padding-left:${8 + Math.min(12 * (level - 1), 420)}px`;
    const row = make(
        'tr', {tabindex: '-1', 'aria-level': `${level}`, 'data-share': `${share}`},
        figure(model.percent(value), share), figure(model.text(value)),
        figure(other ? model.percent(other) : '', (other ?? 0) / model.metric.total),
        figure(other ? model.text(other) : ''),
        make('td', {class: 'name', title: name, style: indent}, make('span', {class: 'twisty'}),
             make('span', {class: model.isMatch(index) ? 'matched' : ''}, name),
             ...tags.map((tag) => make('span', {class: 'tag'}, tag))),
        make('td', {class: 'module name'}, module));
    if (children) row.ariaExpanded = 'false';
    row.addEventListener('focus', () => showStatus(name, [module, ...tags].join(' \u00b7 ')));
    this.attach(row, () => {
      if (!children) return;
      const opens = row.ariaExpanded === 'false';
      row.ariaExpanded = `${opens}`;
      if (opens) return row.after(...this.rowsFor(children(), level + 1));
      while (levelOf(row.nextElementSibling) > level) row.nextElementSibling?.remove();
    });
    return row;
  }

  /**
   * @param {HTMLElement} row
   * @param {() => void} toggle
   */
  attach(row, toggle) {
    this.toggles.set(row, toggle);
    row.addEventListener('click', toggle);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const row = /** @type {HTMLElement} */ (event.target);
    const closes = event.key === 'ArrowLeft' && row.ariaExpanded === 'true';
    const opens = event.key === 'ArrowRight' && row.ariaExpanded === 'false';
    /** @type {?Element} */
    let next = row;
    if (closes || opens || event.key === 'Enter' || event.key === ' ') this.toggles.get(row)?.();
    else if (event.key === 'ArrowDown' || event.key === 'ArrowRight') next = row.nextElementSibling;
    else if (event.key === 'ArrowUp') next = row.previousElementSibling;
    else if (event.key !== 'ArrowLeft') return;
    else while (next && levelOf(next) >= levelOf(row)) next = next.previousElementSibling;
    event.preventDefault();
    if (next instanceof HTMLElement && next.isConnected) next.focus();
  }
}

/** @param {?Element} row */
function levelOf(row) { return Number(row?.getAttribute('aria-level')); }
