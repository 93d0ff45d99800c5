// The report's data (see docs/exports.md) and the tree that the views share. Trees may be 200,000
// deep, so nothing on this page recurses.

/**
 * @typedef {Record<string, number>} Activities
 * @typedef {{function: number, waiting: boolean, min: number, mean: number, max: number,
 *            max_at: number}} Spread
 * @typedef {{members: number, functions: Spread[]}} Balance
 * @typedef {{name: string, unit: string, total: number, activities: Activities, findings: string[],
 *            ranks: ?Balance, threads: ?Balance}} Metric
 * @typedef {{name: string, module: string, self: number[], inclusive: number[]}} FunctionInfo
 * @typedef {{parent: ?number, function: number, inlined?: boolean, self: number[],
 *            waits?: Record<string, number>}} TreeNode
 * @typedef {{file: string, line: number, function: number, self: number[],
 *            inclusive: number[]}} Line
 * @typedef {{samples: number, stacks: Record<string, number>, held_seconds: number,
 *            covered_seconds: number}} Sampling
 *
 * @typedef {object} Report
 * @property {{command: string, selection: string, ranks: number, threads: number, hosts: string[],
 *             elapsed_seconds: number, notes: string[], sampling?: Sampling}} run
 * @property {number} metric
 * @property {Metric[]} metrics
 * @property {{rank: ?number}[]} processes
 * @property {{process: number, activities: Activities[]}[]} threads
 * @property {string[]} labels
 * @property {FunctionInfo[]} functions
 * @property {Line[]} lines
 * @property {TreeNode[]} tree
 * @property {{file: string, changed: boolean, text: Record<number, string>}[]} sources
 * @property {{thread: number, points: number[]}[]} timeline
 */

/** The node above all paths. The others are indices into Report.tree. */
export const ROOT = -1;

/** The report seen through one metric and one search. */
export class Model {
  /** @param {Report} report */
  constructor(report) {
    this.report = report;
    this.depths = new Int32Array(report.tree.length);
    report.tree.forEach((node, index) => {
      this.depths[index] = node.parent === null ? 0 : this.depths[node.parent] + 1;
    });
    this.metricIndex = 0;
    this.totals = new Float64Array(0);
    /** @type {Map<number, number[]>} */
    this.callees = new Map();
    /** @type {?boolean[]} By function; null without a search. */
    this.matches = null;
    this.setMetric(report.metric);
  }

  get metric() { return this.report.metrics[this.metricIndex]; }

  /** @param {number} index */
  setMetric(index) {
    this.metricIndex = index;
    this.totals = new Float64Array(this.report.tree.length);
    this.callees = new Map();
    for (let node = this.totals.length - 1; node >= 0; node--) {
      this.totals[node] += this.self(node);
      if (this.totals[node] === 0) continue;
      const parent = this.parent(node);
      if (parent !== ROOT) this.totals[parent] += this.totals[node];
      const siblings = this.callees.get(parent);
      if (siblings) siblings.push(node);
      else this.callees.set(parent, [node]);
    }
    for (const nodes of this.callees.values()) nodes.sort((a, b) => this.totals[b] - this.totals[a]);
  }

  /** @param {string} text Part of a name, or a regular expression. */
  setSearch(text) {
    const part = text.toLowerCase();
    /** @type {?RegExp} */
    let pattern = null;
    try {
      pattern = new RegExp(text, 'i');
    } catch {
      // Half-typed patterns, and names such as "f(int", are searched as plain text.
    }
    this.matches = text === '' ? null : this.report.functions.map(
        ({name}) => name.toLowerCase().includes(part) || (pattern?.test(name) ?? false));
  }

  /** @param {number} index Of a function. */
  isMatch(index) { return this.matches?.[index] ?? false; }

  /** The value of the paths that pass through a match. */
  matchedValue() {
    const under = new Uint8Array(this.totals.length);
    let sum = 0;
    this.report.tree.forEach((node, index) => {
      if (!this.isMatch(node.function) && !(node.parent !== null && under[node.parent])) return;
      under[index] = 1;
      sum += this.self(index);
    });
    return sum;
  }

  /** @param {number} node */
  parent(node) { return this.report.tree[node].parent ?? ROOT; }
  /** @param {number} node */
  children(node) { return this.callees.get(node) ?? []; }
  /** @param {number} node */
  self(node) { return node === ROOT ? 0 : this.report.tree[node].self[this.metricIndex]; }
  /** @param {number} node */
  total(node) { return node === ROOT ? this.metric.total : this.totals[node]; }
  /** @param {number} node */
  functionOf(node) { return this.report.functions[this.report.tree[node].function]; }

  /** @param {number} node */
  tags(node) {
    const {inlined, waits} = this.report.tree[node];
    const calls = this.metric.name === 'REALTIME' ? Object.keys(waits ?? {}) : [];
    return [...(inlined ? ['inlined'] : []), ...calls.map((call) => `blocked in ${call}`)];
  }

  /** @param {number} value */
  text(value) { return this.metric.unit === 'seconds' ? secondsText(value) : countText(value); }
  /** @param {number} value */
  percent(value) { return percentText(value, this.metric.total); }
}

/** @param {number} value */
function threeDigits(value) { return value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0); }

/** @param {number} seconds */
export function secondsText(seconds) {
  if (seconds < 0.5e-6) return '0';
  if (seconds < 0.9995e-3) return `${Math.round(seconds * 1e6)} \u00b5s`;
  if (seconds < 0.9995) return `${threeDigits(seconds * 1e3)} ms`;
  return seconds < 7200 ? `${threeDigits(seconds)} s` : `${threeDigits(seconds / 3600)} h`;
}

/** @param {number} count */
export function countText(count) {
  if (count < 9999.5) return count.toFixed(0);
  const step = Math.min(Math.floor(Math.log10(count) / 3), 5);
  return `${threeDigits(count / 1000 ** step)} ${' kMGTP'[step]}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percentText(part, whole) { return `${(whole ? 100 * part / whole : 0).toFixed(1)}%`; }
