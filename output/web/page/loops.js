import {emptyNote, figure, functionLink, make, refill, table, tag} from './dom.js';
import {Unpacker} from './run.js';
import {fixed} from './text.js';

/**
 * @typedef {{parent: ?number, function: ?number, label: string, file: string, line: number}} LoopRow
 *     A loop of the source. Its parent comes before it.
 * @typedef {{row: number, vectorShare: number, bits: number, divisions: number, gathers: number, calls: number,
 *            stride: ?number, approximate: boolean}} LoopCopy One of its loops in the machine code.
 * @typedef {{rows: LoopRow[], copies: LoopCopy[], nodes: string}} Loops For each node: twice its copy, counted
 *     from 1, plus 1 if its path is computing.
 */

const MOST_LOOP_ROWS = 200;

/** Loops, nested and ranked. The sums are those of loop_totals(). */
export class LoopView {
  /**
   * @param {import('./session.js').Session} session
   * @param {Loops} loops
   */
  constructor(session, loops) {
    const {size, parents} = session.run.tree;
    this.session = session;
    this.loops = loops;
    this.hint = '';
    this.element = make('div', {class: 'scroller cards', tabindex: '0'});
    /** By node, as an index into `copies` or -1: the loop that it is in, and the one whose own value it is. */
    this.around = new Int32Array(size).fill(-1);
    this.owners = new Int32Array(size).fill(-1);
    const packed = new Unpacker(loops.nodes);
    for (let node = 1; node < size && !packed.done; node++) {
      const code = packed.next();
      this.around[node] = (code >> 1) - 1;
      if (code & 1) this.owners[node] = code > 1 ? this.around[node] : this.owners[parents[node]];
    }
  }

  /** @param {import('./profile.js').Profile} profile */
  sums(profile) {
    const {rows, copies} = this.loops;
    const {tree} = this.session.run;
    const sums = rows.map(() => ({self: 0, total: 0, nested: 0, vector: 0, main: -1, open: 0}));
    const own = new Float64Array(copies.length);
    /** @type {(node: number, step: number) => void} */
    const pass = (node, step) => {
      for (let row = this.around[node] < 0 ? null : copies[this.around[node]].row; row !== null; row = rows[row].parent ?? null) {
        if (step > 0 && sums[row].open === 0) sums[row].total += profile.totals[node];
        sums[row].open += step;
      }
    };
    tree.walk((node) => {
      pass(node, 1);
      if (this.owners[node] >= 0) own[this.owners[node]] += profile.self[node];
    }, (node) => pass(node, -1));
    copies.forEach(({row, vectorShare}, copy) => {
      sums[row].self += own[copy];
      sums[row].vector += vectorShare * own[copy];
      if (sums[row].main < 0 || own[copy] > own[sums[row].main]) sums[row].main = copy;
    });
    for (let row = rows.length - 1; row >= 0; row--) {
      const {parent} = rows[row];
      sums[row].nested += sums[row].self;
      if (parent !== null) sums[parent].nested += sums[row].nested;
    }
    return sums;
  }

  /** @param {import('./figures.js').Figures} figures */
  show(figures) {
    const {session, loops: {rows, copies}} = this;
    const {search, run} = session;
    const sums = this.sums(figures.profile);
    const least = search ? Number.MIN_VALUE : 0.005 * figures.profile.total;
    const wanted = [...rows.keys()].filter((row) => sums[row].total >= least).sort((a, b) => sums[a].nested - sums[b].nested);
    const inside = (/** @type {?number} */ parent) => wanted.filter((row) => rows[row].parent === parent);
    const waiting = inside(null).map((row) => ({row, depth: 0}));
    const listed = [];
    for (let next; listed.length < MOST_LOOP_ROWS && (next = waiting.pop());) {
      const {row, depth} = next;
      if (!search || search.found[rows[row].function ?? -1]) listed.push(next);
      waiting.push(...inside(row).map((inner) => ({row: inner, depth: depth + 1})));
    }
    if (listed.length === 0) {
      refill(this.element, rows.length > 0 ? emptyNote('No loop is in this selection.', 'Widen the selection, or clear the search.') : emptyNote(
          'No loop was found.', 'A measurement by hpcrun or by an older hpcsample has loops only while its binaries are there, ' +
          'and interpreted or generated code has none.'));
      return;
    }
    const share = (/** @type {number} */ value) => figure(value > 0 && figures.percent(value), value / figures.profile.total);
    const lines = listed.map(({row, depth}) => {
      const {label, file, line, parent, function: index} = rows[row];
      const {self, total, vector, main} = sums[row];
      const {vectorShare, bits, divisions, gathers, calls, stride, approximate} = copies[main];
      const isInSameFunction = !search && depth > 0 && rows[parent ?? row].function === index;
      const text = run.data.sources?.find((source) => source.file === file)?.text[line];
      return make(
          'tr', index === session.pickedFunction ? {class: 'picked'} : {}, share(self), share(total),
          figure(`${fixed(100 * (self > 0 ? vector / self : vectorShare), 0)}%`),
          ...[bits, divisions, gathers, calls].map((count) => figure(count > 0 && `${count}`, 0, 'count wide')),
          make('td', {class: 'indented', style: `--depth:${Math.min(depth, 8)}`}, make('code', {}, `${label} `),
               index !== null && !isInSameFunction && functionLink(session, index, null, 48), approximate && tag('approximate'),
               stride !== null && tag(stride === 0 ? 'variable stride' : `stride ${stride.toLocaleString('en')} B`),
               text && make('div', {class: 'source muted'}, text.trim())));
    });
    refill(this.element,
           make('p', {class: 'muted'}, 'Self is the computing for which a loop is the innermost one. Vector is the share of its arithmetic ' +
                'instructions that work on whole vectors. The other columns count instructions in its body. ' +
                (search ? '' : 'Loops under 0.5% are left out; a search finds them.')),
           table([['Self %', 'figure'], ['Total %', 'figure'], ['Vector', 'figure'],
                  ...['Bits', 'Divides', 'Gathers', 'Calls'].map((title) => /** @type {[string, string]} */ ([title, 'figure count wide'])),
                  ['Loop', '']], lines));
  }
}
