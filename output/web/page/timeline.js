import {CHARACTER_WIDTH, drawTimeAxis, kindOfCode, listenToDrags, makeCanvas, startDrawing, themeColor} from './canvas.js';
import {activityLegend, announce, button, emptyNote, functionLink, legend, make, refill, runKey, showTip} from './dom.js';
import {ROOT} from './run.js';
import {counted, fittedName, secondsText} from './text.js';
import {AXIS_HEIGHT, drawActivities, timeOfX, xOfTime} from './time_plot.js';
import {activitiesBySlice, rangeSelection} from './time_range.js';

/** @typedef {{thread: import('./run.js').Thread, trace?: import('./run.js').Trace}} TimelineRow */

const PALETTE = ['#e8894a', '#36a88a', '#d9bb2e', '#d65a93', '#3d9bd9', '#9c6b4a', '#84c452'];
const MPI_PALETTE = ['#7d6be0', '#b3a7f2', '#5a48c0'];
const OTHER_COLOR = '#9aa4b3';
const MOST_DEPTH = 100;
const MOST_SLICED_ROWS = 128;

/**
 * @param {import('./run.js').Trace} trace
 * @param {number} seconds
 * @returns {number} The last point up to then, or -1.
 */
function pointAt({times}, seconds) {
  let low = -1;
  for (let high = times.length; high - low > 1;) {
    const middle = (low + high) >> 1;
    if (times[middle] <= seconds) low = middle;
    else high = middle;
  }
  return low;
}

/** Each thread over time: its function at one depth if it was traced, or else its activities. */
export class Timeline {
  /** @param {import('./session.js').Session} session */
  constructor(session) {
    const {run} = session;
    const {size, parents} = run.tree;
    this.session = session;
    this.isTraced = run.traces.length > 0;
    this.hint = !this.isTraced ? '' : 'Click for the whole stack at a moment. Drag to select a time range.\n' +
        'Keys: arrows move, + and - narrow and widen the range, Escape clears it.';
    /** @type {TimelineRow[]} */
    this.rows = [];
    this.rowHeight = 1;
    this.plot = {left: 0, width: 1, from: 0, to: 1};
    this.depths = new Uint32Array(size);
    for (let node = 1; node < size; node++) this.depths[node] = this.depths[parents[node]] + 1;
    /** By node: the frame that gives it its colour, or ROOT if it is not selected. */
    this.framesShown = new Uint32Array(size);

    const deepest = `${Math.min(this.depths.reduce((a, b) => Math.max(a, b), 0) + 1, MOST_DEPTH)}`;
    this.depth = make('input', {id: 'depth', type: 'range', min: '1', max: deepest, value: deepest});
    this.depthText = make('span', {class: 'muted'});
    this.key = make('div', {id: 'key', class: 'toolbar'});
    this.canvas = makeCanvas({id: 'timeline', tabindex: '0', role: 'application', 'aria-label': 'Timeline'});
    this.scroller = make('div', {class: 'scroller'}, make('div', {class: 'plot'}, this.canvas));
    this.element = !this.isTraced && !run.data.axis ?
        emptyNote('This run has no trace.', 'Measure it with ', make('code', {}, 'hpcsample -t'), ' to see what each thread did when.') :
        make('div', {class: 'view'},
             make('div', {class: 'toolbar line wrapping'}, button('Zoom in', () => this.zoom(0.5)), button('Zoom out', () => this.zoom(2)),
                  this.isTraced && make('label', {class: 'line'}, 'Depth', this.depth), this.depthText),
             this.key, this.scroller);

    this.depth.addEventListener('input', () => session.refresh());
    this.canvas.addEventListener('keydown', (event) => this.press(event));
    this.canvas.addEventListener('mousemove', (event) => showTip(event, ...this.describe(this.rowAt(event), timeOfX(this.plot, event.offsetX))));
    listenToDrags(this.canvas, (left, right) => session.change(rangeSelection(run, timeOfX(this.plot, left), timeOfX(this.plot, right))),
                  (event) => this.pick(this.rowAt(event), timeOfX(this.plot, event.offsetX)));
  }

  /** @param {import('./figures.js').Figures} figures */
  show(figures) {
    const {run, threads, range} = figures;
    if (!this.canvas.isConnected) return;
    const traces = new Map(run.traces.map((trace) => [trace.thread, trace]));
    const rows = threads.filter((thread) => (this.isTraced ? traces.has(thread) : thread.hasSlices));
    const stride = this.isTraced ? 1 : Math.ceil(rows.length / MOST_SLICED_ROWS) | 1;
    this.rows = rows.filter((_, place) => place % stride === 0).map((thread) => ({thread, trace: traces.get(thread)}));
    const innermost = this.depth.value === this.depth.max;
    this.depthText.textContent = [
      !this.isTraced ? 'Measure with -t to see each moment’s stack.' : innermost ? 'The innermost function.' : `${this.depth.value}.`,
      this.rows.length < threads.length &&
          `It shows ${this.rows.length} of ${counted(threads.length, 'thread')}; a page made with --rank has others.`,
    ].filter(Boolean).join(' ');

    const longest = this.rows.reduce((most, {thread}) => Math.max(most, thread.label.length), 0);
    const width = this.canvas.parentElement?.clientWidth ?? 0;
    const left = Math.ceil(Math.min(longest * CHARACTER_WIDTH + 10, width / 3));
    this.plot = {left, width: Math.max(width - left, 1), from: range.from, to: range.to};
    const colors = this.isTraced ? this.chooseColors(figures, innermost ? Infinity : Number(this.depth.value)) : new Map();
    if (!this.isTraced) refill(this.key, activityLegend(run, figures.profile.activities));
    this.rowHeight = Math.min(Math.max(Math.floor((this.scroller.clientHeight - AXIS_HEIGHT - 16) / this.rows.length), this.rows.length > 64 ? 4 : 15), 44);
    const pen = startDrawing(this.canvas, width, AXIS_HEIGHT + this.rows.length * this.rowHeight);
    const height = this.rowHeight - (this.rowHeight > 8 ? 3 : 0);
    this.rows.forEach(({thread, trace}, row) => {
      const top = AXIS_HEIGHT + row * this.rowHeight;
      const {isTime, units} = run.metrics[figures.metric];
      if (trace) {
        this.drawTrace(pen, trace, colors, top, height);
      } else if (run.data.axis) {
        drawActivities(pen, run, activitiesBySlice(run, run.data.axis, {...figures.scope, rows: [thread.index]}),
                       {...this.plot, top, height, full: isTime ? units : undefined});
      }
    });
    this.drawLabels(pen);
  }

  /**
   * @param {import('./figures.js').Figures} figures
   * @param {number} depth
   * @returns {Map<number, string>} By function.
   */
  chooseColors({run, folded, scope: {kept}}, depth) {
    const {size, parents, owners, functions} = run.tree;
    const {search} = this.session;
    const {framesShown, depths, plot} = this;
    for (let node = 1; node < size; node++) {
      const parent = framesShown[parents[node]];
      const isHidden = search?.below[parents[node]] || (!search?.below[node] && (depths[node] > depth || (folded && owners[node] !== node)));
      framesShown[node] = isHidden ? parent : node;
    }
    for (let node = 1; kept && node < size; node++) if (!kept[node]) framesShown[node] = ROOT;
    const times = new Float64Array(run.names.length);
    for (const {trace} of this.rows) {
      for (let point = trace ? Math.max(pointAt(trace, plot.from), 0) : 0; trace && trace.times[point + 1] && trace.times[point] < plot.to; point++) {
        const node = framesShown[trace.nodes[point]];
        if (node !== ROOT) times[functions[node]] += Math.min(trace.times[point + 1], plot.to) - Math.max(trace.times[point], plot.from);
      }
    }
    const [plain, forMpi] = [[...PALETTE], [...MPI_PALETTE]];
    const colors = new Map();
    const seen = [...times.keys()].filter((index) => times[index] > 0 && (!search || search.found[index]));
    for (const index of seen.sort((a, b) => times[b] - times[a])) {
      const color = (kindOfCode(run, index) === 'MPI' ? forMpi : plain).shift();
      if (color) colors.set(index, color);
    }
    /** @type {[string, import('./dom.js').Child][]} */
    const entries = [...colors].map(([index, color]) => [color, functionLink(this.session, index, null, 32)]);
    refill(this.key, legend([...entries, [OTHER_COLOR, 'other'], ['none', 'blank: no sample']]));
    return colors;
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {import('./run.js').Trace} trace
   * @param {Map<number, string>} colors
   * @param {number} top
   * @param {number} height
   */
  drawTrace(pen, trace, colors, top, height) {
    const {plot} = this;
    const {functions} = this.session.run.tree;
    let [start, color] = [0, ''];
    for (let x = 0, point = pointAt(trace, plot.from); x <= plot.width; x++) {
      const seconds = plot.from + (plot.to - plot.from) * (x + 0.5) / plot.width;
      while (trace.times[point + 1] <= seconds) point++;
      const node = point < 0 || x === plot.width ? ROOT : this.framesShown[trace.nodes[point]];
      const next = node === ROOT ? '' : colors.get(functions[node]) ?? OTHER_COLOR;
      if (next === color) continue;
      if (color !== '') {
        pen.fillStyle = color;
        pen.fillRect(plot.left + start, top, x - start, height);
      }
      [start, color] = [x, next];
    }
  }

  /** @param {CanvasRenderingContext2D} pen */
  drawLabels(pen) {
    const {rows, rowHeight, plot} = this;
    drawTimeAxis(pen, plot, AXIS_HEIGHT / 2 - 1);
    for (let row = 0; row < rows.length; row += Math.ceil(14 / rowHeight)) {
      pen.fillText(rows[row].thread.label, 0, AXIS_HEIGHT + row * rowHeight + Math.max(rowHeight / 2 - 1, 6), plot.left - 6);
    }
    rows.forEach(({thread}, row) => {
      const startsProcess = row > 0 && rowHeight > 8 && thread.process !== rows[row - 1].thread.process;
      if (startsProcess) pen.fillRect(0, AXIS_HEIGHT + row * rowHeight - 2, plot.left + plot.width, 1);
    });
    const [row, seconds] = this.moment();
    if (row < 0 || seconds < plot.from || seconds > plot.to) return;
    pen.fillStyle = themeColor('text');
    pen.fillRect(xOfTime(plot, seconds) - 1, AXIS_HEIGHT + row * rowHeight - 2, 3, rowHeight + 2);
  }

  /** The picked row, or -1, and time. */
  moment() {
    const [thread, seconds] = this.session.selection.moment.split(',').map(parseFloat);
    return [this.rows.findIndex((row) => row.thread.index === thread), seconds];
  }

  /** @param {MouseEvent} event */
  rowAt({offsetY}) { return Math.floor((offsetY - AXIS_HEIGHT) / this.rowHeight); }

  /**
   * @param {number} row
   * @param {number} seconds
   */
  nodeAt(row, seconds) {
    const trace = this.rows[row]?.trace;
    return trace?.nodes[pointAt(trace, seconds)] ?? ROOT;
  }

  /**
   * @param {number} row
   * @param {number} seconds
   */
  describe(row, seconds) {
    const {names, tree} = this.session.run;
    if (!this.rows[row]) return [];
    const node = this.framesShown[this.nodeAt(row, seconds)];
    const when = `${this.rows[row].thread.label} at ${secondsText(seconds)}`;
    return node === ROOT ? [...this.isTraced ? ['No sample here, or none that is selected'] : [], when] : [fittedName(names[tree.functions[node]], 120), when];
  }

  /**
   * @param {number} row
   * @param {number} seconds
   */
  pick(row, seconds) {
    if (!this.rows[row] || !this.isTraced) return;
    const {tree} = this.session.run;
    const node = this.nodeAt(row, seconds);
    const shown = this.session.figures?.folded ? tree.owners[node] : node;
    this.session.change({function: node === ROOT ? '' : `${tree.functions[shown]}`, frame: node === ROOT ? '' : `${node}`,
                         moment: `${this.rows[row].thread.index},${seconds.toFixed(6)}`}, 'pick');
  }

  /** @param {number} factor Around the picked moment, or else the middle. */
  zoom(factor) {
    const {run} = this.session;
    const {from, to} = this.plot;
    const [row, seconds] = this.moment();
    const span = (to - from) * factor;
    const first = Math.max((row >= 0 && from <= seconds && seconds <= to ? seconds : (from + to) / 2) - span / 2, run.start);
    this.session.change(rangeSelection(run, first, first + span));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const {from, to} = this.plot;
    /** @type {(rows: number, steps: number) => void} */
    const move = (rows, steps) => {
      const [picked, time] = this.moment();
      const row = picked < 0 ? 0 : Math.min(Math.max(picked + rows, 0), this.rows.length - 1);
      const seconds = picked < 0 ? (from + to) / 2 : Math.min(Math.max(time + steps * (to - from) / 50, from), to);
      this.pick(row, seconds);
      announce(this.describe(row, seconds).join(', '));
    };
    runKey(event, {
      '+': () => this.zoom(0.5),
      '-': () => this.zoom(2),
      'Escape': () => this.session.change({from: '', to: ''}),
      'ArrowLeft': () => move(0, -1),
      'ArrowRight': () => move(0, 1),
      'ArrowUp': () => move(-1, 0),
      'ArrowDown': () => move(1, 0),
    });
  }
}
