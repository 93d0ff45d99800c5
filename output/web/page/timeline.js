import {button, fittedName, isMpiModule, legend, make, showStatus, startDrawing, themeColor} from './dom.js';
import {ROOT, secondsText} from './model.js';

const LABEL_WIDTH = 140;
const AXIS_HEIGHT = 22;
const PALETTE = ['#e8894a', '#36a88a', '#d9bb2e', '#d65a93', '#3d9bd9', '#9c6b4a', '#84c452'];
const MPI_PALETTE = ['#7d6be0', '#b3a7f2', '#4d3ca8'];
const OTHER_COLOR = '#9aa4b3';

/** Each traced thread over time, coloured by the function at one depth of its call path. */
export class Timeline {
  /** @param {import('./model.js').Model} model */
  constructor(model) {
    this.model = model;
    this.rows = model.report.timeline;
    this.length = this.rows.reduce((end, {points}) => Math.max(end, points[points.length - 2]), 1);
    this.from = 0;
    this.span = this.length;
    this.cursorRow = 0;
    this.rowHeight = 1;
    /** By node: its caller at the chosen depth, or itself. */
    this.framesShown = new Int32Array(model.depths.length);
    /** @type {Map<number, string>} By function. */
    this.colors = new Map();

    const deepest = `${Math.min(model.depths.reduce((a, b) => Math.max(a, b), 0) + 1, 100)}`;
    this.depth = make('input', {id: 'depth', type: 'range', min: '1', max: deepest, value: deepest});
    this.depthText = make('span', {class: 'muted'});
    this.key = make('div', {id: 'key', class: 'toolbar'});
    this.canvas = make('canvas', {id: 'timeline', tabindex: '0', role: 'application', 'aria-label': 'Timeline'});
    this.scroller = make('div', {class: 'scroller'}, this.canvas);
    this.window = make('span', {id: 'window', class: 'muted'});
    this.parts = [
      make('div', {class: 'toolbar line wrapping'}, button('Zoom in', () => this.zoom(0.5)),
           button('Zoom out', () => this.zoom(2)), this.window,
           make('label', {class: 'line'}, 'Depth', this.depth), this.depthText),
      this.key, this.scroller];
    this.hint = 'Click or Ctrl+wheel to zoom in, drag to move. Keys: + and -, arrows, Escape.';
    this.listen();
  }

  listen() {
    const {canvas} = this;
    let dragged = 0;
    this.depth.addEventListener('input', () => this.refresh());
    canvas.addEventListener('keydown', (event) => this.press(event));
    canvas.addEventListener('mousedown', () => { dragged = 0; });
    canvas.addEventListener('click', (event) => dragged < 4 && this.zoom(0.5, this.fractionAt(event)));
    canvas.addEventListener('wheel', (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoom(event.deltaY > 0 ? 1.25 : 0.8, this.fractionAt(event));
    });
    canvas.addEventListener('mousemove', (event) => {
      if (event.buttons === 1) {
        dragged += Math.abs(event.movementX);
        this.show(this.from - this.span * event.movementX / this.plotWidth(), this.span);
      }
      this.describe(Math.floor((event.offsetY - AXIS_HEIGHT) / this.rowHeight), this.fractionAt(event));
    });
  }

  refresh() {
    const {model} = this;
    const innermost = this.depth.value === this.depth.max;
    const depth = innermost ? Infinity : Number(this.depth.value);
    const isMpi = model.report.functions.map(({module}) => isMpiModule(module));
    model.depths.forEach((own, node) => {
      const parent = model.parent(node);
      const hidden = own >= depth || (innermost && parent !== ROOT && isMpi[this.functionAt(parent)]);
      this.framesShown[node] = hidden ? this.framesShown[parent] : node;
    });
    const missing = model.report.threads.length - this.rows.length;
    this.depthText.textContent = (innermost ? 'innermost function or MPI call' : this.depth.value) +
        (missing > 0 ? `; ${this.rows.length} of ${model.report.threads.length} threads shown` : '');
    this.chooseColors();
    this.show(this.from, this.span);
  }

  chooseColors() {
    const {model} = this;
    /** @type {Map<number, number>} */
    const times = new Map();
    for (const {points} of this.rows) {
      for (let at = 0; at + 2 < points.length; at += 2) {
        const index = points[at + 1] === ROOT ? ROOT : this.functionAt(points[at + 1]);
        if (index === ROOT || (model.matches && !model.isMatch(index))) continue;
        times.set(index, (times.get(index) ?? 0) + points[at + 2] - points[at]);
      }
    }
    const [plain, forMpi] = [[...PALETTE], [...MPI_PALETTE]];
    this.colors = new Map();
    for (const [index] of [...times].sort((a, b) => b[1] - a[1])) {
      const color = (isMpiModule(model.report.functions[index].module) ? forMpi : plain).shift();
      if (color) this.colors.set(index, color);
    }
    /** @type {[string, string][]} */
    const entries = [...this.colors].map(
        ([index, color]) => [color, fittedName(model.report.functions[index].name, 44)]);
    this.key.replaceChildren(legend([...entries, [OTHER_COLOR, 'other']]));
  }

  /** @param {number} node */
  functionAt(node) { return this.model.report.tree[this.framesShown[node]].function; }
  plotWidth() { return Math.max(this.scroller.clientWidth - 40 - LABEL_WIDTH, 1); }
  /** @param {MouseEvent} event */
  fractionAt(event) { return Math.max(event.offsetX - LABEL_WIDTH, 0) / this.plotWidth(); }

  /**
   * @param {number[]} points
   * @param {number} time
   */
  nodeAt(points, time) {
    let low = -1;
    for (let high = points.length / 2; high - low > 1;) {
      const middle = (low + high) >> 1;
      if (points[2 * middle] <= time) low = middle;
      else high = middle;
    }
    return low < 0 ? ROOT : points[2 * low + 1];
  }

  /**
   * @param {number} factor
   * @param {number} around The fraction of the width that stays in place.
   */
  zoom(factor, around = 0.5) {
    const span = Math.min(Math.max(this.span * factor, 1000), this.length);
    this.show(this.from + (this.span - span) * around, span);
  }

  /**
   * @param {number} from In microseconds, like `span`.
   * @param {number} span
   */
  show(from, span) {
    this.span = span;
    this.from = Math.min(Math.max(from, 0), this.length - span);
    this.window.textContent = `${secondsText(this.from / 1e6)} to ${secondsText((this.from + span) / 1e6)}`;
    this.rowHeight = Math.min(Math.max(
        Math.floor((this.scroller.clientHeight - AXIS_HEIGHT) / this.rows.length), 4), 44);
    const width = this.plotWidth();
    const pen = startDrawing(this.canvas, LABEL_WIDTH + width, AXIS_HEIGHT + this.rows.length * this.rowHeight);
    this.drawLabels(pen, width);
    this.rows.forEach(({points}, row) => {
      for (let x = 0; x < width; x++) {
        const node = this.nodeAt(points, this.from + span * (x + 0.5) / width);
        if (node === ROOT) continue;
        pen.fillStyle = this.colors.get(this.functionAt(node)) ?? OTHER_COLOR;
        pen.fillRect(LABEL_WIDTH + x, AXIS_HEIGHT + row * this.rowHeight, 1,
                     this.rowHeight - (this.rowHeight > 8 ? 3 : 0));
      }
    });
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} width
   */
  drawLabels(pen, width) {
    pen.fillStyle = themeColor('muted');
    const rough = this.span * 110 / width;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
    const digits = Math.max(0, Math.ceil(-Math.log10(step / 1e6) - 1e-9));
    for (let time = Math.ceil(this.from / step) * step; time < this.from + this.span; time += step) {
      const x = LABEL_WIDTH + width * (time - this.from) / this.span;
      pen.fillRect(x, 4, 1, AXIS_HEIGHT - 6);
      pen.fillText(`${(time / 1e6).toFixed(digits)} s`, x + 4, AXIS_HEIGHT / 2);
    }
    for (let row = 0; row < this.rows.length; row += Math.ceil(14 / this.rowHeight)) {
      pen.fillText(fittedName(this.model.report.labels[this.rows[row].thread], 18), 0,
                   AXIS_HEIGHT + row * this.rowHeight + Math.max(this.rowHeight / 2, 6));
    }
  }

  /**
   * @param {number} row
   * @param {number} fraction
   */
  describe(row, fraction) {
    const {model} = this;
    if (!this.rows[row]) return showStatus('', this.hint);
    const time = this.from + this.span * fraction;
    const found = this.nodeAt(this.rows[row].points, time);
    const names = [];
    let node = found === ROOT ? ROOT : this.framesShown[found];
    for (; node !== ROOT && names.length < 8; node = model.parent(node)) {
      names.push(fittedName(model.functionOf(node).name, 60));
    }
    showStatus(names.join(' \u2190 ') || 'no sample',
               `${model.report.labels[this.rows[row].thread]} at ${secondsText(time / 1e6)}`);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    /** @type {Record<string, () => void>} */
    const actions = {
      '+': () => this.zoom(0.5),
      '-': () => this.zoom(2),
      'Escape': () => this.zoom(Infinity),
      'ArrowLeft': () => this.show(this.from - this.span / 10, this.span),
      'ArrowRight': () => this.show(this.from + this.span / 10, this.span),
      'ArrowUp': () => { this.cursorRow = Math.max(this.cursorRow - 1, 0); },
      'ArrowDown': () => { this.cursorRow = Math.min(this.cursorRow + 1, this.rows.length - 1); },
    };
    if (!(event.key in actions) || event.ctrlKey) return;
    event.preventDefault();
    actions[event.key]();
    this.describe(this.cursorRow, 0.5);
  }
}
