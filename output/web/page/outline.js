// The tree as its views show it: lines merged into functions, and opened only where it is looked at.
import {ROOT, remembered} from './run.js';

/** @typedef {import('./figures.js').Figures} OutlineFigures */
/** @typedef {{roots: () => Branch[], children: (branch: Branch) => Branch[]}} Outline */

/** One function at one place of an outline. */
export class Branch {
  /** @param {number} index Of the function. */
  constructor(index) {
    this.function = index;
    this.inlined = false;
    /** @type {number[]} */
    this.nodes = [];
    /** @type {number[]} Bottom-up: for each of `nodes`, the callee whose values it stands for. */
    this.sources = [];
    this.self = 0;
    this.total = 0;
    this.selfBefore = 0;
    this.totalBefore = 0;
    /** As in Run.nodeNoise. */
    this.noise = 0;
    /** The system call in which it was blocked longest, as an index into PageData.texts. */
    this.wait = 0;
    this.waited = 0;
  }

  /** In a comparison, both sides count, so that what is new and what is gone both show. */
  get weight() { return this.total + this.totalBefore; }
}

class OutlineBase {
  /** @param {OutlineFigures} figures */
  constructor(figures) {
    this.figures = figures;
    this.tree = figures.run.tree;
    this.profile = figures.profile;
    this.before = figures.before;
    /** @type {Map<number, number>} For each shown node that blocked, the node that did so longest. */
    this.waiters = new Map();
    const {blocked} = this.profile;
    for (let node = 1; figures.metricName === 'REALTIME' && node < blocked.length; node++) {
      if (blocked[node] === 0) continue;
      const shown = this.shown(node);
      if (blocked[node] > blocked[this.waiters.get(shown) ?? ROOT]) this.waiters.set(shown, node);
    }
  }

  /** @param {number} node */
  shown(node) { return this.figures.folded ? this.tree.owners[node] : node; }
  /** @param {number} node */
  hasValue(node) { return this.profile.totals[node] > 0 || (this.before !== null && this.before.totals[node] > 0); }

  /**
   * @param {Branch} branch
   * @param {number} node
   * @param {boolean} withTotal
   */
  addValues(branch, node, withTotal) {
    branch.self += this.profile.self[node];
    if (withTotal) branch.total += this.profile.totals[node];
    if (this.before === null) return;
    branch.selfBefore += this.before.self[node];
    if (withTotal) branch.totalBefore += this.before.totals[node];
  }

  /**
   * @param {Branch} branch
   * @param {number} waiter
   */
  addWait(branch, waiter) {
    if (this.profile.blocked[waiter] <= branch.waited) return;
    branch.waited = this.profile.blocked[waiter];
    branch.wait = this.tree.waits[waiter];
  }
}

/** Callers above their callees. Under a focus it starts at the matches. */
export class TopDown extends OutlineBase {
  roots() {
    const {focused} = this.figures.filter;
    if (focused === null) return this.grouped(this.callees([ROOT]));
    const {size, parents, functions} = this.tree;
    const marks = new Uint8Array(size);
    for (let node = 1; node < size; node++) {
      if (focused[functions[node]] && this.hasValue(node)) marks[this.shown(node)] = 1;
    }
    const starts = [];
    marks[ROOT] = 0;
    for (let node = 1; node < size; node++) {
      if (marks[parents[node]]) marks[node] = 1;
      else if (marks[node]) starts.push(node);
    }
    return this.grouped(starts);
  }

  /** @param {Branch} branch */
  children(branch) { return this.grouped(this.callees(branch.nodes)); }

  /** @param {number[]} callers */
  callees(callers) {
    const {firstChildren, nextSiblings} = this.tree;
    const found = [];
    const open = [...callers];
    for (let caller; (caller = open.pop()) !== undefined;) {
      for (let node = firstChildren[caller]; node !== ROOT; node = nextSiblings[node]) {
        if (!this.hasValue(node)) continue;
        if (this.shown(node) === node) found.push(node);
        else open.push(node);
      }
    }
    return found;
  }

  /** @param {number[]} nodes */
  grouped(nodes) {
    const {functions, inlined} = this.tree;
    /** @type {Map<number, Branch>} */
    const branches = new Map();
    for (const node of nodes) {
      const key = 2 * functions[node] + inlined[node];
      let branch = branches.get(key);
      if (!branch) branches.set(key, branch = new Branch(functions[node]));
      branch.inlined = inlined[node] === 1;
      branch.nodes.push(node);
      this.addValues(branch, node, true);
      if (this.waiters.size > 0) this.addWait(branch, this.waiters.get(node) ?? ROOT);
      if (this.figures.knowsNoise) branch.noise = this.figures.run.nodeNoise[node];
    }
    return [...branches.values()].sort((a, b) => b.weight - a.weight);
  }

  /**
   * Marks the nodes that are, or lead to, a shown frame of a marked function.
   * @param {Uint8Array} marked
   */
  leadingTo(marked) {
    const {size, parents, functions} = this.tree;
    const marks = new Uint8Array(size);
    for (let node = size - 1; node > ROOT; node--) {
      if (marked[functions[node]] && this.shown(node) === node && this.hasValue(node)) marks[node] = 1;
      marks[parents[node]] |= marks[node];
    }
    return marks;
  }
}

/** Every function, above the callers through which its values came. */
export class BottomUp extends OutlineBase {
  roots() {
    const {run, knowsNoise} = this.figures;
    const [sums, before] = [this.profile.functions(), this.before?.functions()];
    /** @type {Branch[]} By function. */
    const branches = new Array(run.names.length);
    for (let index = 0; index < branches.length; index++) {
      if (sums.total[index] === 0 && sums.self[index] === 0 && !before?.total[index]) continue;
      const branch = branches[index] = new Branch(index);
      branch.self = sums.self[index];
      branch.total = sums.total[index];
      branch.selfBefore = before?.self[index] ?? 0;
      branch.totalBefore = before?.total[index] ?? 0;
      if (knowsNoise) branch.noise = run.functionNoise[index];
    }
    for (const [node, waiter] of this.waiters) {
      const branch = branches[this.tree.functions[node]];
      if (branch) this.addWait(branch, waiter);
    }
    return branches.filter(Boolean);
  }

  /** @param {Branch} branch */
  children(branch) {
    const {size, parents, functions} = this.tree;
    if (branch.nodes.length === 0) {
      for (let node = 1; node < size; node++) {
        if (functions[node] === branch.function && this.shown(node) === node && this.hasValue(node)) branch.nodes.push(node);
      }
      branch.sources = branch.nodes;
    }
    const outermost = this.tree.outermostOfFunctions(this.figures.folded);
    /** @type {Map<number, Branch>} */
    const callers = new Map();
    branch.nodes.forEach((node, place) => {
      const caller = this.shown(parents[node]);
      if (caller === ROOT) return;
      const row = remembered(callers, functions[caller], () => new Branch(functions[caller]));
      row.nodes.push(caller);
      row.sources.push(branch.sources[place]);
      this.addValues(row, branch.sources[place], outermost[branch.sources[place]] === 1);
    });
    return [...callers.values()].filter((row) => row.weight + row.self + row.selfBefore > 0);
  }
}
