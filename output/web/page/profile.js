// Adds up the values that a selection takes.
import {ROOT} from './run.js';

/** @typedef {{self: Float64Array, total: Float64Array}} Sums By group of nodes. */

/** One metric of some threads, on the tree. */
export class Profile {
  /**
   * @param {import('./run.js').Run} run
   * @param {{metric: number, rows: number[], kept: ?Uint8Array, taken: ?Uint8Array,
   *          folded: boolean}} scope `kept` is by node, `taken` by slice of time; null means all.
   */
  constructor(run, scope) {
    const {size, parents, owners} = run.tree;
    this.run = run;
    this.scope = scope;
    this.activities = new Float64Array(run.data.activities.length);
    /** By node, like `blocked` and `self`. */
    this.totals = new Float64Array(size);
    this.blocked = new Float64Array(size);
    this.addCells();
    this.self = this.totals.slice();
    for (let node = size - 1; node > ROOT; node--) {
      this.totals[parents[node]] += this.totals[node];
      if (!scope.folded || owners[node] === node) continue;
      this.self[owners[node]] += this.self[node];
      this.self[node] = 0;
    }
    this.total = this.totals[ROOT];
    /** @type {?Sums} */
    this.functionSums = null;
  }

  addCells() {
    const {activities, totals, blocked} = this;
    const {metric, rows, kept, taken} = this.scope;
    const {starts, nodes, states, slices, values} = (taken ? this.run.slicedCells : this.run.cells)[metric];
    for (const row of rows) {
      for (let cell = starts[row], end = starts[row + 1]; cell < end; cell++) {
        const node = nodes[cell];
        if ((kept !== null && kept[node] === 0) || (taken !== null && taken[slices[cell]] === 0)) continue;
        const value = values[cell];
        totals[node] += value;
        activities[states[cell] >> 1] += value;
        if (states[cell] & 1) blocked[node] += value;
      }
    }
  }

  /**
   * @param {Int32Array} groups By node; -1 for none.
   * @param {number} count
   * @param {Uint8Array} outermost From Tree.outermost().
   * @returns {Sums}
   */
  sums(groups, count, outermost) {
    const [self, total] = [new Float64Array(count), new Float64Array(count)];
    for (let node = 1; node < groups.length; node++) {
      if (this.totals[node] === 0 || groups[node] < 0) continue;
      self[groups[node]] += this.self[node];
      if (outermost[node]) total[groups[node]] += this.totals[node];
    }
    return {self, total};
  }

  functions() {
    const {tree, names} = this.run;
    this.functionSums ??= this.sums(tree.functions, names.length, tree.outermostOfFunctions(this.scope.folded));
    return this.functionSums;
  }

  /**
   * Merged paths hide their callers, so the page was given the totals of the whole run.
   * @param {number} column A metric, or in a diff a side.
   */
  useExactTotals(column) {
    const count = this.run.names.length;
    const exact = this.run.exact?.[this.scope.folded ? 0 : 1];
    if (exact) this.functions().total.set(exact.subarray(column * count, (column + 1) * count));
  }

  /** @param {Uint8Array} marks By node. With a node, all that it calls is marked. */
  valueIn(marks) {
    const {parents} = this.run.tree;
    let sum = 0;
    for (let node = 1; node < marks.length; node++) {
      if (marks[node] && !marks[parents[node]]) sum += this.totals[node];
    }
    return sum;
  }
}

/**
 * Each thread's value by activity, in one array.
 * @param {import('./run.js').Run} run
 * @param {{metric: number, kept: ?Uint8Array, taken: ?Uint8Array}} scope
 */
export function splitByThread(run, {metric, kept, taken}) {
  const count = run.data.activities.length;
  const splits = new Float64Array(run.threads.length * count);
  const {starts, nodes, states, slices, values} = (taken ? run.slicedCells : run.cells)[metric];
  for (let thread = 0; thread < run.threads.length; thread++) {
    if (kept === null && taken === null) {
      splits.set(run.splitOf(thread, metric), thread * count);
      continue;
    }
    for (let cell = starts[thread]; cell < starts[thread + 1]; cell++) {
      if ((kept !== null && kept[nodes[cell]] === 0) || (taken !== null && taken[slices[cell]] === 0)) continue;
      splits[thread * count + (states[cell] >> 1)] += values[cell];
    }
  }
  return splits;
}
