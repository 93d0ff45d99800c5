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
    /** How much of each of the axis's spans counts. */
    this.weights = this.used && Float64Array.from(axis?.spans ?? [], ([begin, end]) => {
      const share = (Math.min(end, last) - Math.max(begin, first)) / (end - begin);
      // Edges are sums of rounded seconds.
      return share < 1e-6 ? 0 : share > 1 - 1e-6 ? 1 : share;
    });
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
export function activitiesBySlice(run, {firstEdge, sliceLength, spans: allSpans}, {metric, rows, kept}) {
  const width = run.data.activities.length;
  const {starts, nodes, states, values, spans} = run.slicedCells[metric];
  const bySpan = new Float64Array(allSpans.length * width);
  for (const row of rows) {
    for (let cell = starts[row]; cell < starts[row + 1]; cell++) {
      if (kept === null || kept[nodes[cell]]) bySpan[spans[cell] * width + (states[cell] >> 1)] += values[cell];
    }
  }
  const count = Math.max(Math.ceil((run.end - firstEdge) / sliceLength), 1);
  const sliceAt = (/** @type {number} */ time) => Math.min(Math.max(Math.floor((time - firstEdge) / sliceLength), 0), count - 1);
  const slices = Array.from({length: count}, () => new Float64Array(width));
  allSpans.forEach(([begin, end], span) => {
    const [first, last] = [sliceAt(begin + 1e-6), sliceAt(end - 1e-6)];
    for (let slice = first; slice <= last; slice++) {
      for (let activity = 0; activity < width; activity++) {
        slices[slice][activity] += bySpan[span * width + activity] / (last - first + 1);
      }
    }
  });
  return slices;
}
