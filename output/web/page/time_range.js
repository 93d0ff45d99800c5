// The selected time, and the slices of the measurement that it takes.
import {SelectionError} from './scope.js';

/** @type {Record<string, number>} */
const SECONDS_IN = {'': 1, 'us': 1e-6, 'µs': 1e-6, 'ms': 1e-3, 's': 1, 'm': 60, 'min': 60, 'h': 3600};

/**
 * @param {string} text
 * @param {number} otherwise For an empty text.
 */
function parseSeconds(text, otherwise) {
  if (text === '') return otherwise;
  const [, number, unit] = /^(\d+\.?\d*|\.\d+) ?(|us|µs|ms|s|m|min|h)$/.exec(text) ?? [];
  if (number === undefined) throw new SelectionError(`“${text}” is no time. Write seconds since the start, such as 1.5, 200ms or 2min.`);
  return Number(number) * SECONDS_IN[unit];
}

/** In seconds since the start of the run. */
export class TimeRange {
  /**
   * Throws SelectionError.
   * @param {import('./run.js').Run} run
   * @param {{from: string, to: string}} wanted
   */
  constructor(run, {from, to}) {
    const {axis} = run.data;
    this.isSet = from !== '' || to !== '';
    /** As asked for; the timeline shows this. */
    this.from = Math.max(parseSeconds(from, 0), run.start);
    this.to = Math.min(parseSeconds(to, Infinity), run.end);
    if (this.isSet && !(this.from < this.to)) {
      throw new SelectionError(`That time range is empty. This page has ${run.start.toFixed(2)} s to ${run.end.toFixed(2)} s.`);
    }
    /** @type {?[number, number]} The whole slices that the figures are of, if not all. */
    this.used = axis && this.isSet ? this.snapped(run, axis) : null;
    const [first, last] = this.used ?? [0, 0];
    /** By slice of the axis. */
    this.taken = axis && this.used ? Uint8Array.from({length: axis.slices}, (_, slice) => {
      const middle = axis.firstEdge + (slice + 0.5) * axis.sliceLength;
      return Number(first < middle && middle < last);
    }) : null;
  }

  /**
   * The same rule as snap_to_slices: each end moves to the nearest edge of a slice.
   * @param {import('./run.js').Run} run
   * @param {import('./run.js').Axis} axis
   * @returns {[number, number]}
   */
  snapped(run, {firstEdge, sliceLength}) {
    const edgeBefore = (/** @type {number} */ time) => firstEdge + sliceLength * Math.floor((time - firstEdge) / sliceLength + 1e-9);
    const first = this.from === run.start ? firstEdge : edgeBefore(this.from + sliceLength / 2);
    const last = edgeBefore(this.to + (this.to === run.end ? sliceLength : sliceLength / 2));
    const middle = edgeBefore((this.from + this.to) / 2);
    return first < last ? [first, last] : [middle, middle + sliceLength];
  }
}

/**
 * The parts of a selection for this stretch.
 * @param {import('./run.js').Run} run
 * @param {number} from
 * @param {number} to
 */
export function rangeSelection(run, from, to) {
  const span = Math.max(to - from, 0.001);
  const digits = Math.max(Math.ceil(2.5 - Math.log10(span)), 0);
  const text = (/** @type {number} */ seconds) => `${Number(seconds.toFixed(digits))}`;
  const first = Math.min(from, run.end - span);
  return {from: first <= run.start ? '' : text(first), to: first + span >= run.end ? '' : text(first + span)};
}

/**
 * Some threads' values in each slice of the axis, by activity.
 * @param {import('./run.js').Run} run
 * @param {import('./run.js').Axis} axis
 * @param {{metric: number, rows: number[], kept: ?Uint8Array}} scope
 */
export function activitiesBySlice(run, axis, {metric, rows, kept}) {
  const {starts, nodes, states, values, slices} = run.slicedCells[metric];
  const sums = Array.from({length: axis.slices}, () => new Float64Array(run.data.activities.length));
  for (const row of rows) {
    for (let cell = starts[row]; cell < starts[row + 1]; cell++) {
      if (kept === null || kept[nodes[cell]]) sums[slices[cell]][states[cell] >> 1] += values[cell];
    }
  }
  return sums;
}
