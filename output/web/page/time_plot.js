// Charts over time, in which dragging selects a time range.
import {drawTimeAxis, listenToDrags, makeCanvas, startDrawing, themeColor} from './canvas.js';
import {activityOrder, make, showTip, sumOf} from './dom.js';
import {secondsText} from './text.js';
import {activitiesBySlice, rangeSelection} from './time_range.js';

/** @typedef {{left: number, width: number, from: number, to: number}} Plot Pixels, and the seconds that they show. */

const STRIP_HEIGHT = 30;
export const AXIS_HEIGHT = 18;

/**
 * @param {Plot} plot
 * @param {number} seconds
 */
export function xOfTime({left, width, from, to}, seconds) {
  return left + width * Math.min(Math.max((seconds - from) / (to - from), 0), 1);
}

/**
 * @param {Plot} plot
 * @param {number} x
 */
export function timeOfX({left, width, from, to}, x) { return from + (to - from) * Math.min(Math.max((x - left) / width, 0), 1); }

/**
 * Stacks each slice's activities. The slice that is fullest for its length fills the height.
 * @param {CanvasRenderingContext2D} pen
 * @param {import('./run.js').Run} run
 * @param {Float64Array[]} slices
 * @param {Plot & {top: number, height: number, full?: number}} plot `full`: the value a second that fills it instead.
 */
export function drawActivities(pen, run, slices, plot) {
  const {firstEdge = 0, sliceLength = 1} = run.data.axis ?? {};
  const edge = (/** @type {number} */ slice) => Math.min(Math.max(firstEdge + slice * sliceLength, run.start), run.end);
  const lengths = slices.map((_, slice) => Math.max(edge(slice + 1) - edge(slice), sliceLength / 4));
  const full = plot.full ?? Math.max(...slices.map((values, slice) => sumOf(values) / lengths[slice]));
  const filled = slices.map(() => 0);
  for (const activity of activityOrder(run)) {
    pen.fillStyle = themeColor(run.data.activities[activity].key);
    slices.forEach((values, slice) => {
      if (values[activity] === 0) return;
      const height = Math.min(plot.height * values[activity] / lengths[slice] / full, plot.height - filled[slice]);
      const [left, right] = [Math.round(xOfTime(plot, edge(slice))), Math.round(xOfTime(plot, edge(slice + 1)))];
      pen.fillRect(left, plot.top + plot.height - (filled[slice] += height), right - left, height);
    });
  }
}

/** A chart of the whole run, on which the selected time stands out. */
export class RunChart {
  /**
   * @param {import('./session.js').Session} session
   * @param {string} label
   * @param {(seconds: number) => string[]} describe
   */
  constructor(session, label, describe) {
    const {run} = session;
    this.session = session;
    this.plot = {left: 0, width: 1, from: run.start, to: run.end};
    this.canvas = makeCanvas({role: 'img', 'aria-label': label});
    this.element = make('div', {class: 'plot'}, this.canvas);
    this.canvas.addEventListener('mousemove', (event) => showTip(event, ...describe(timeOfX(this.plot, event.offsetX))));
    listenToDrags(this.canvas, (left, right) => session.change(rangeSelection(run, timeOfX(this.plot, left), timeOfX(this.plot, right))));
  }

  /**
   * @param {number} height
   * @param {(pen: CanvasRenderingContext2D, plot: Plot) => void} drawContent
   */
  draw(height, drawContent) {
    const {plot} = this;
    plot.width = Math.max(this.element.clientWidth, 1);
    const pen = startDrawing(this.canvas, plot.width, height + AXIS_HEIGHT);
    drawContent(pen, plot);
    drawTimeAxis(pen, plot, height + AXIS_HEIGHT / 2 + 1);
    const used = this.session.figures?.range.used;
    if (!used) return;
    const [left, right] = used.map((seconds) => xOfTime(plot, seconds));
    pen.fillStyle = themeColor('page');
    pen.globalAlpha = 0.7;
    pen.fillRect(0, 0, left, height);
    pen.fillRect(right, 0, plot.width - right, height);
    pen.globalAlpha = 1;
    pen.strokeStyle = themeColor('accent');
    pen.lineWidth = 2;
    pen.strokeRect(left + 1, 1, Math.max(right - left - 2, 1), height - 2);
  }
}

/** What the selected threads and paths did over the whole run. It stands above every view. */
export class TimeStrip extends RunChart {
  /** @param {import('./session.js').Session} session */
  constructor(session) {
    super(session, 'Activities over time. The fields From and To select a time range.',
          (seconds) => [secondsText(seconds), 'Drag to select a time range.']);
    this.element.id = 'strip';
  }

  show() {
    const {run, figures} = this.session;
    const {axis} = run.data;
    const rows = figures?.slicedRows;
    this.draw(STRIP_HEIGHT, (pen, plot) => {
      if (!axis || !figures || !rows) return;
      const slices = activitiesBySlice(run, axis, {...figures.scope, rows});
      drawActivities(pen, run, slices, {...plot, top: 0, height: STRIP_HEIGHT});
    });
  }
}
