import {button, fittedName, functionColor, make, showStatus, startDrawing, themeColor} from './dom.js';
import {ROOT} from './model.js';

const FRAME_HEIGHT = 21;

/** @typedef {{node: number, x: number, width: number}} Box In pixels. */

/** A flame graph that hangs from its root. Only the rows in sight are drawn. */
export class FlameGraph {
  /** @param {import('./model.js').Model} model */
  constructor(model) {
    this.model = model;
    this.zoomed = ROOT;
    this.selected = ROOT;
    /** @type {Box[][]} */
    this.rows = [];
    this.canvas = make('canvas', {id: 'flame', tabindex: '0', role: 'application',
                                  'aria-label': 'Flame graph'});
    this.sheet = make('div', {class: 'sheet'}, this.canvas);
    this.scroller = make('div', {class: 'scroller'}, this.sheet);
    this.reset = button('Reset zoom', () => this.zoom(ROOT));
    this.scope = make('span', {id: 'scope', class: 'name muted'});
    this.parts = [make('div', {class: 'toolbar line'}, this.reset, this.scope), this.scroller];
    this.hint = 'Click a frame to zoom. Keys: arrows move, Enter zooms, Escape resets.';

    this.scroller.addEventListener('scroll', () => this.draw());
    this.canvas.addEventListener('mousemove', (event) => this.describe(this.nodeAt(event)));
    this.canvas.addEventListener('click', (event) => this.zoom(this.nodeAt(event) ?? this.zoomed));
    this.canvas.addEventListener('keydown', (event) => this.press(event));
  }

  refresh() {
    const {model} = this;
    if (model.total(this.zoomed) === 0) this.zoomed = ROOT;
    if (model.total(this.selected) === 0) this.selected = this.zoomed;
    this.layOut();
    this.sheet.style.height = `${this.rows.length * FRAME_HEIGHT}px`;
    this.reset.disabled = this.zoomed === ROOT;
    const found = model.matches && model.matchedValue();
    this.scope.textContent = [
      this.zoomed === ROOT ? '' : `Zoomed to ${this.nameOf(this.zoomed)}.`,
      found === null ? '' : `Matches hold ${model.percent(found)} (${model.text(found)}).`,
    ].join(' ').trim();
    this.draw();
  }

  layOut() {
    const {model} = this;
    const width = this.sheet.clientWidth;
    const scale = width / model.total(this.zoomed);
    this.rows = [];
    for (let node = this.zoomed; node !== ROOT;) {
      node = model.parent(node);
      this.rows.push([{node, x: 0, width}]);
    }
    this.rows.reverse();
    for (let row = [{node: this.zoomed, x: 0, width}]; row.length > 0;) {
      this.rows.push(row);
      /** @type {Box[]} */
      const below = [];
      for (const box of row) {
        let x = box.x;
        for (const node of model.children(box.node)) {
          const span = model.total(node) * scale;
          if (span < 0.5) break;
          below.push({node, x, width: span});
          x += span;
        }
      }
      row = below;
    }
  }

  draw() {
    const height = Math.min(this.scroller.clientHeight, this.rows.length * FRAME_HEIGHT);
    const pen = startDrawing(this.canvas, this.sheet.clientWidth, height);
    const letter = pen.measureText('m').width;
    const top = this.scroller.scrollTop;
    const last = Math.min(this.rows.length, Math.ceil((top + height) / FRAME_HEIGHT));
    pen.strokeStyle = themeColor('text');
    pen.lineWidth = 2;
    for (let row = Math.floor(top / FRAME_HEIGHT); row < last; row++) {
      const y = row * FRAME_HEIGHT - top;
      for (const {node, x, width} of this.rows[row]) {
        pen.globalAlpha = row < this.rowOf(this.zoomed) ? 0.65 : 1;
        pen.fillStyle = this.colorOf(node);
        pen.fillRect(x, y, Math.max(width - 1, 0.5), FRAME_HEIGHT - 1);
        pen.globalAlpha = 1;
        if (node === this.selected && node !== ROOT) pen.strokeRect(x + 1, y + 1, width - 3, FRAME_HEIGHT - 3);
        if (width < 4 * letter + 8) continue;
        const inlined = node !== ROOT && this.model.report.tree[node].inlined;
        pen.font = `${inlined ? 'italic ' : ''}12px ui-monospace, monospace`;
        pen.fillStyle = '#16181d';
        pen.fillText(fittedName(this.nameOf(node), Math.floor((width - 8) / letter)), x + 4,
                     y + FRAME_HEIGHT / 2);
      }
    }
  }

  /** @param {number} node */
  colorOf(node) {
    const {model} = this;
    if (node === ROOT) return '#c9ced6';
    if (!model.matches) return functionColor(model.functionOf(node));
    return model.isMatch(model.report.tree[node].function) ? '#ffd21f' : '#c9ced6';
  }

  /** @param {number} node */
  nameOf(node) { return node === ROOT ? `all ${this.model.metric.name}` : this.model.functionOf(node).name; }

  /** @param {number} node */
  rowOf(node) { return node === ROOT ? 0 : this.model.depths[node] + 1; }

  /** @param {MouseEvent} event */
  nodeAt({offsetX, offsetY}) {
    const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / FRAME_HEIGHT)];
    return row?.find(({x, width}) => offsetX >= x && offsetX < x + width)?.node;
  }

  /** @param {number|undefined} node */
  describe(node) {
    const {model} = this;
    if (node === undefined) return showStatus('', this.hint);
    showStatus(this.nameOf(node), [
      `total ${model.text(model.total(node))} (${model.percent(model.total(node))})`,
      `self ${model.text(model.self(node))} (${model.percent(model.self(node))})`,
      ...(node === ROOT ? [] : [model.functionOf(node).module, ...model.tags(node)]),
    ].filter(Boolean).join(' \u00b7 '));
  }

  /** @param {number} node */
  zoom(node) {
    this.zoomed = node;
    this.refresh();
    this.select(node);
  }

  /** @param {number} node */
  select(node) {
    this.selected = node;
    const y = this.rowOf(node) * FRAME_HEIGHT;
    const {scrollTop, clientHeight} = this.scroller;
    this.scroller.scrollTop = Math.min(Math.max(scrollTop, y + FRAME_HEIGHT - clientHeight), y);
    this.draw();
    this.describe(node);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const {model, selected} = this;
    const depth = this.rowOf(selected);
    const row = this.rows[depth] ?? [];
    const at = row.findIndex(({node}) => node === selected);
    /** @type {Record<string, () => number|undefined>} */
    const moves = {
      ArrowUp: () => this.rows[depth - 1] && model.parent(selected),
      ArrowDown: () => this.rows[depth + 1]?.find(({node}) => model.parent(node) === selected)?.node,
      ArrowLeft: () => row[at - 1]?.node,
      ArrowRight: () => row[at + 1]?.node,
    };
    if (event.key in moves) this.select(moves[event.key]() ?? selected);
    else if (event.key === 'Enter' || event.key === ' ') this.zoom(selected);
    else if (event.key === 'Escape') this.zoom(ROOT);
    else return;
    event.preventDefault();
  }
}
