// What the page was given (output/web/*.cpp writes it), unpacked into arrays. Trees may be 200,000
// deep, so nothing on this page recurses over one.
import {countText, secondsText} from './text.js';

/**
 * @typedef {{function: number, waiting: boolean, min: number, mean: number, max: number,
 *            maxAt: number}} Spread
 * @typedef {{members: number, process: number, spreads: Spread[]}} Balance
 * @typedef {{name: string, isTime: boolean, units: number, byThread: boolean, imbalance: string[],
 *            ranks: Balance, threads: Balance}} Metric All values on the page are in 1/`units` of a second or event.
 * @typedef {{command: string, directories: string[], ranks: number, threads: number, processes: number,
 *            hosts: string[], elapsed_seconds: number, notes: string[],
 *            sampling?: {samples: number, stacks: Record<string, number>, held_share?: ?number}}} RunFacts
 * @typedef {{start: number, end: number, firstEdge: number, sliceLength: number, slices: number,
 *            metrics: {hasSum: boolean, values: string}[]}} Axis In seconds since the start of the run.
 * @typedef {{from: number, to: number, parts: {function: ?number, share: number}[]}} Phase
 * @typedef {{function: ?number, from: number, to: number, firstShare: number, lastShare: number}} GrowingCost
 * @typedef {{directory: string, command: string, runs: number, workers: number, elapsed: number}} Side
 * @typedef {{sides: Side[], scaling: string, workerNoun: string, notes: string[], verdict: string[],
 *            operands: string[], nodeNoise: string, functionNoise: string}} Diff
 *
 * @typedef {object} PageData A page of `diff` has no `run`, and nothing about threads or lines.
 * @property {RunFacts} [run]
 * @property {Diff} [diff]
 * @property {string} options Those that chose the page's data.
 * @property {string[]} [terminal] The lines of the terminal's summary.
 * @property {number} metric
 * @property {Metric[]} metrics
 * @property {{key: string, label: string, waiting: boolean}[]} activities
 * @property {[string, string, number, boolean, string?][]} functions Name, module, activity, whether it is the
 *     C library's, and the name without what tells it from its namesakes.
 * @property {string[]} texts Files and system calls.
 * @property {string} sites
 * @property {string} nodes
 * @property {string} merged Says which paths were merged, if any.
 * @property {string[]} [exact] Then, the functions' totals by metric: folded, and not.
 * @property {[?number, number, string, string][]} [processes] Rank, id, program, host.
 * @property {string} [threads]
 * @property {string} [setAside]
 * @property {string} [splits]
 * @property {string[]} [labels]
 * @property {string[]} values By metric.
 * @property {Axis} [axis] If the measurement has time slices.
 * @property {import('./loops.js').Loops} [loops]
 * @property {import('./efficiency.js').ParallelUse} [parallel]
 * @property {import('./findings.js').Finding[]} [findings]
 * @property {Phase[]} [phases]
 * @property {GrowingCost[][]} [growing] By metric.
 * @property {import('./resources.js').Resources} [resources]
 * @property {string} [traces]
 * @property {{file: string, changed: boolean, text: Record<number, string>}[]} [sources]
 *
 * @typedef {{index: number, label: string, process: number, number: number, rank: ?number, pid: number,
 *            program: string, host: string, isLauncher: boolean, isHelper: boolean,
 *            hasValues: boolean, hasSlices: boolean}} Thread
 * @typedef {{starts: Uint32Array, nodes: Uint32Array, states: Uint8Array, slices: Uint16Array,
 *            values: Float64Array}} Cells
 *     A row a thread, then one for their sum if some have none. A state is twice the activity, plus
 *     1 if the thread was blocked.
 * @typedef {{thread: Thread, times: Float64Array, nodes: Uint32Array}} Trace ROOT marks a gap.
 */

/** The node above all paths. Every other node comes after its parent. */
export const ROOT = 0;

/** Reads what PackedNumbers wrote. */
export class Unpacker {
  constructor(text = '') {
    this.bytes = atob(text);
    this.at = 0;
  }

  get done() { return this.at >= this.bytes.length; }

  next() {
    let number = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.bytes.charCodeAt(this.at++);
      number += (byte & 127) * scale;
      if (!(byte & 128)) return number;
    }
  }

  rest() {
    const numbers = new Float64Array(this.bytes.length - this.at);
    let count = 0;
    while (!this.done) numbers[count++] = this.next();
    return numbers.slice(0, count);
  }
}

/**
 * @template Key, Value
 * @param {Map<Key, Value>} map
 * @param {Key} key
 * @param {() => Value} create
 */
export function remembered(map, key, create) {
  let value = map.get(key);
  if (value === undefined) map.set(key, value = create());
  return value;
}

/** The merged call paths, with a node for each line of each. */
export class Tree {
  /** @param {PageData} data */
  constructor(data) {
    const sites = new Unpacker(data.sites).rest();
    const packed = new Unpacker(data.nodes).rest();
    const size = this.size = packed.length / 3 + 1;
    this.parents = new Uint32Array(size);
    this.functions = new Int32Array(size).fill(-1);
    this.inlined = new Uint8Array(size);
    /** Like `waits`, an index into PageData.texts; 0 if unknown. */
    this.files = new Uint32Array(size);
    this.lines = new Uint32Array(size);
    this.waits = new Uint32Array(size);
    /** The node that it counts as when internals are folded: itself, or a caller. */
    this.owners = new Uint32Array(size);
    for (let node = 1, at = 0; node < size; node++, at += 3) {
      const site = 3 * packed[at + 1];
      this.parents[node] = node - packed[at];
      this.functions[node] = sites[site] >> 1;
      this.inlined[node] = sites[site] & 1;
      this.files[node] = sites[site + 1];
      this.lines[node] = sites[site + 2];
      this.waits[node] = packed[at + 2] >> 1;
      this.owners[node] = packed[at + 2] & 1 ? this.owners[this.parents[node]] : node;
    }
    this.hasInternals = this.owners.some((owner, node) => owner !== node);
    /** ROOT ends both lists. */
    this.firstChildren = new Uint32Array(size);
    this.nextSiblings = new Uint32Array(size);
    for (let node = size - 1; node > ROOT; node--) {
      this.nextSiblings[node] = this.firstChildren[this.parents[node]];
      this.firstChildren[this.parents[node]] = node;
    }
    /** @type {Map<boolean, Uint8Array>} */
    this.outermostCalls = new Map();
  }

  /**
   * Marks the nodes with no caller in their own group, so that recursion counts once.
   * @param {Int32Array} groups By node; -1 for none.
   * @param {boolean} folded
   */
  outermost(groups, folded) {
    const marks = new Uint8Array(this.size);
    const open = new Uint32Array(groups.reduce((a, b) => Math.max(a, b), 0) + 1);
    const counts = (/** @type {number} */ node) => groups[node] >= 0 && !(folded && this.owners[node] !== node);
    this.walk((node) => {
      if (counts(node) && open[groups[node]]++ === 0) marks[node] = 1;
    }, (node) => {
      if (counts(node)) open[groups[node]]--;
    });
    return marks;
  }

  /**
   * Depth first, without the root.
   * @param {(node: number) => void} enter
   * @param {(node: number) => void} leave
   */
  walk(enter, leave) {
    for (let node = this.firstChildren[ROOT]; node !== ROOT;) {
      enter(node);
      let next = this.firstChildren[node];
      for (; next === ROOT && node !== ROOT; node = this.parents[node]) {
        leave(node);
        next = this.nextSiblings[node];
      }
      node = next;
    }
  }

  /** @param {boolean} folded */
  outermostOfFunctions(folded) {
    return remembered(this.outermostCalls, folded, () => this.outermost(this.functions, folded));
  }

  /**
   * Marks the nodes of the marked functions, and all that they call.
   * @param {Uint8Array} marked
   */
  below(marked) {
    const marks = new Uint8Array(this.size);
    for (let node = 1; node < this.size; node++) marks[node] = marks[this.parents[node]] | marked[this.functions[node]];
    return marks;
  }

  /** @param {number} last From the outermost frame down to this one. */
  pathTo(last) {
    const nodes = [];
    for (let node = last; node !== ROOT; node = this.parents[node]) nodes.push(node);
    return nodes.reverse();
  }
}

export class Run {
  /** @param {PageData} data */
  constructor(data) {
    this.data = data;
    this.metrics = data.metrics;
    this.tree = new Tree(data);
    this.names = data.functions.map(([name]) => name);
    this.lowerNames = this.names.map((name) => name.toLowerCase());
    this.threads = this.readThreads(data.threads);
    this.setAside = this.readThreads(data.setAside);
    /** By thread, metric and activity. */
    this.splits = new Unpacker(data.splits).rest();
    this.traces = this.readTraces();
    /** Bit 0: the change of its own value is within noise; bit 1: that of its total. */
    this.nodeNoise = new Unpacker(data.diff?.nodeNoise).rest();
    this.functionNoise = new Unpacker(data.diff?.functionNoise).rest();
    this.exact = data.exact?.map((text) => new Unpacker(text).rest());
    this.cells = data.values.map((text) => this.readCells(text, false));
    this.slicedCells = data.axis?.metrics.map(({values}) => this.readCells(values, true)) ?? [];
    /** The time that the page covers, in seconds since the start of the run. */
    this.start = data.axis?.start ?? 0;
    this.end = data.axis?.end ?? this.traces.reduce((end, {times}) => Math.max(end, times[times.length - 1]), 0);
  }

  /** @param {string} name */
  metricNamed(name) { return this.metrics.findIndex((metric) => metric.name.toLowerCase() === name.toLowerCase()); }

  /**
   * @param {number} metric
   * @param {number} value
   */
  text(metric, value) {
    const {isTime, units} = this.metrics[metric];
    return (isTime ? secondsText : countText)(value / units);
  }

  /**
   * @param {number} thread
   * @param {number} metric
   */
  splitOf(thread, metric) {
    const count = this.data.activities.length;
    const start = (thread * this.metrics.length + metric) * count;
    return this.splits.subarray(start, start + count);
  }

  /** @param {string} [text] */
  readThreads(text) {
    /** @type {Thread[]} */
    const threads = [];
    const {processes = [], labels = []} = this.data;
    for (const packed = new Unpacker(text); !packed.done;) {
      const [process, number, flags] = [packed.next(), packed.next(), packed.next()];
      const [rank, pid, program, host] = processes[process];
      threads.push({index: threads.length, label: labels[threads.length], process, number, rank, pid, program, host,
                    isHelper: flags >> 2 === 1, isLauncher: flags >> 2 === 2, hasValues: (flags & 1) !== 0,
                    hasSlices: (flags & 2) !== 0});
    }
    return threads;
  }

  /**
   * @param {string} text
   * @param {boolean} sliced
   * @returns {Cells}
   */
  readCells(text, sliced) {
    const packed = new Unpacker(text);
    const most = Math.ceil(packed.bytes.length / 3);
    const [nodes, states, values] = [new Uint32Array(most), new Uint8Array(most), new Float64Array(most)];
    const slices = new Uint16Array(sliced ? most : 0);
    const starts = [0];
    let cell = 0;
    while (!packed.done) {
      for (let left = packed.next(), node = ROOT; left > 0; left--, cell++) {
        nodes[cell] = node += packed.next();
        states[cell] = packed.next();
        if (sliced) slices[cell] = packed.next();
        values[cell] = packed.next();
      }
      starts.push(cell);
    }
    return {starts: Uint32Array.from(starts), nodes: nodes.slice(0, cell), states: states.slice(0, cell),
            slices: slices.slice(0, cell), values: values.slice(0, cell)};
  }

  readTraces() {
    /** @type {Trace[]} */
    const traces = [];
    for (const packed = new Unpacker(this.data.traces); !packed.done;) {
      const thread = this.threads[packed.next()];
      const count = packed.next();
      const trace = {thread, times: new Float64Array(count), nodes: new Uint32Array(count)};
      for (let point = 0, microseconds = 0; point < count; point++) {
        trace.times[point] = (microseconds += packed.next()) / 1e6;
        trace.nodes[point] = packed.next();
      }
      traces.push(trace);
    }
    return traces;
  }
}
