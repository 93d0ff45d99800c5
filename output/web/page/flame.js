import {CHARACTER_WIDTH, codeColor, kindOfCode, makeCanvas, startDrawing, themeColor} from './canvas.js';
import {announce, button, legend, make, runKey, showTip} from './dom.js';
import {TopDown} from './outline.js';
import {fittedName} from './text.js';

const FRAME_HEIGHT = 21;
const NARROWEST_FRAME = 1;
const FIRST_FLAME_ROWS = 200;
const UNCHANGED_COLOR = 'hsl(220 8% 82%)';

/** @typedef {{branch: import('./outline.js').Branch, x: number, width: number, row: number, parent: ?Box}} Box */

/** @param {number} change From -1, for what is gone, to 1, for what is new. */
function changeColor(change) {
  if (Math.abs(change) < 0.02) return UNCHANGED_COLOR;
  return `hsl(${change > 0 ? 6 : 211} 88% ${88 - 20 * Math.sqrt(Math.abs(change))}%)`;
}

/** A flame graph that hangs from its root. Only the rows in sight are drawn. */
export class FlameGraph {
  /** @param {import('./session.js').Session} session */
  constructor(session) {
    this.session = session;
    this.hint = 'Each frame is as wide as its share, and hangs below its caller.\n' +
        'Click a frame for its details. Double-click to focus on its path.\n' +
        'Keys: arrows move, Enter focuses on the path, Escape clears the path.';
    /** @type {?import('./figures.js').Figures} Those that `rows` show. */
    this.figures = null;
    /** @type {Box[][]} */
    this.rows = [];
    this.width = 0;
    this.mostRows = FIRST_FLAME_ROWS;
    /** @type {?Box} */
    this.picked = null;
    this.canvas = makeCanvas({id: 'flame', tabindex: '0', role: 'application', 'aria-label': 'Flame graph'});
    this.sheet = make('div', {class: 'sheet'}, this.canvas);
    this.deeper = button('Show deeper frames', () => {
      this.mostRows *= 4;
      this.width = 0;
      session.refresh();
    });
    this.key = make('div', {class: 'toolbar'});
    this.scroller = make('div', {class: 'scroller'}, this.sheet, this.deeper);
    this.element = make('div', {class: 'view'}, this.key, this.scroller);

    this.scroller.addEventListener('scroll', () => this.draw());
    this.canvas.addEventListener('mousemove', (event) => showTip(event, ...this.describe(this.boxAt(event))));
    this.canvas.addEventListener('click', (event) => this.pick(this.boxAt(event)));
    this.canvas.addEventListener('dblclick', (event) => this.focusOn(this.boxAt(event)));
    this.canvas.addEventListener('keydown', (event) => this.press(event));
  }

  /** @param {import('./figures.js').Figures} figures */
  show(figures) {
    if (figures !== this.figures || this.width !== this.sheet.clientWidth) this.layOut(figures);
    const frame = this.session.pickedFrame;
    this.picked = frame === null ? null : this.rows.flat().find(({branch}) => branch.nodes.includes(frame)) ?? null;
    this.draw();
  }

  /** @param {import('./figures.js').Figures} figures */
  layOut(figures) {
    const outline = new TopDown(figures);
    this.figures = figures;
    this.width = this.sheet.clientWidth;
    const scale = this.width / (figures.profile.total + (figures.before?.total ?? 0));
    /** @type {(parent: ?Box, branches: import('./outline.js').Branch[]) => Box[]} */
    const place = (parent, branches) => {
      let x = parent?.x ?? 0;
      return branches.filter(({weight}) => weight * scale >= NARROWEST_FRAME).map((branch) => {
        const box = {branch, x, width: branch.weight * scale, row: this.rows.length, parent};
        x += box.width;
        return box;
      });
    };
    this.rows = [];
    let row = place(null, outline.roots());
    while (row.length > 0 && this.rows.length < this.mostRows) {
      this.rows.push(row);
      row = row.flatMap((box) => place(box, outline.children(box.branch)));
    }
    this.deeper.hidden = row.length === 0;
    this.sheet.style.height = `${this.rows.length * FRAME_HEIGHT}px`;
    this.key.replaceChildren(this.makeKey(figures));
  }

  /** @param {import('./figures.js').Figures} figures */
  makeKey({run, before, sideNames, knowsNoise}) {
    if (before) {
      const key = legend([[changeColor(1), `more than ${sideNames[0]}`], [changeColor(-1), 'less'],
                          [UNCHANGED_COLOR, knowsNoise ? 'the same, or within noise' : 'the same']]);
      key.append(make('span', {class: 'muted'}, 'Widths add up both sides.'));
      return key;
    }
    const kinds = new Set(this.rows.flat().map(({branch}) => kindOfCode(run, branch.function)));
    return legend([...kinds].sort().map((kind) => [codeColor(kind), kind]));
  }

  /** @param {import('./outline.js').Branch} branch */
  colorOf({function: index, total, totalBefore, noise}) {
    const {run, search} = this.session;
    if (search?.found[index]) return '#ffd83d';
    if (this.figures?.before) return changeColor(noise & 2 ? 0 : (total - totalBefore) / Math.max(total, totalBefore));
    return search ? UNCHANGED_COLOR : codeColor(kindOfCode(run, index), run.names[index]);
  }

  draw() {
    const height = Math.min(this.scroller.clientHeight, this.rows.length * FRAME_HEIGHT);
    const pen = startDrawing(this.canvas, this.width, height);
    const top = this.canvasTop();
    pen.translate(0, -top);
    for (const row of this.rows.slice(Math.floor(top / FRAME_HEIGHT), Math.ceil((top + height) / FRAME_HEIGHT))) {
      for (const {branch, x, width, row: place} of row) {
        pen.fillStyle = this.colorOf(branch);
        pen.fillRect(x, place * FRAME_HEIGHT, width > 3 ? width - 1 : width, FRAME_HEIGHT - 1);
        const room = Math.floor((width - 8) / CHARACTER_WIDTH);
        if (room < 3) continue;
        pen.fillStyle = '#14171c';
        pen.fillText(fittedName(this.session.run.names[branch.function], room), x + 4, (place + 0.5) * FRAME_HEIGHT, width - 8);
      }
    }
    if (!this.picked) return;
    for (const [color, lineWidth] of /** @type {const} */ ([[themeColor('page'), 4], [themeColor('text'), 2]])) {
      pen.strokeStyle = color;
      pen.lineWidth = lineWidth;
      pen.strokeRect(this.picked.x + 1, this.picked.row * FRAME_HEIGHT + 1, Math.max(this.picked.width - 3, 1), FRAME_HEIGHT - 3);
    }
  }

  /** How far down the graph the canvas starts. */
  canvasTop() { return Math.max(this.canvas.getBoundingClientRect().top - this.sheet.getBoundingClientRect().top, 0); }

  /** @param {MouseEvent} event */
  boxAt({offsetX, offsetY}) {
    const row = this.rows[Math.floor((offsetY + this.canvasTop()) / FRAME_HEIGHT)];
    return row?.find(({x, width}) => x <= offsetX && offsetX < x + width);
  }

  /** @param {?Box} [box] */
  describe(box) {
    const {figures} = this;
    if (!box || !figures) return [];
    const {function: index, total, totalBefore, self, selfBefore} = box.branch;
    return [fittedName(figures.run.names[index], 160), `Total ${figures.describe(total, totalBefore)}`,
            `Self ${figures.describe(self, selfBefore)}`];
  }

  /** @param {?Box} [box] */
  pick(box) {
    if (box) this.session.pick(box.branch.function, box.branch.nodes[0]);
  }

  /** @param {?Box} [box] */
  focusOn(box) {
    if (box) this.session.focusOnPath(box.branch.nodes[0]);
  }

  /** @param {(box: Box) => Box|null|undefined} step */
  move(step) {
    const box = this.picked ? step(this.picked) : this.rows[0]?.[0];
    if (!box) return;
    this.pick(box);
    announce(this.describe(box).join('. '));
    const {scroller} = this;
    const y = box.row * FRAME_HEIGHT;
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, y + 2 * FRAME_HEIGHT - scroller.clientHeight), y);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const beside = (/** @type {number} */ places) => this.move((box) => this.rows[box.row][this.rows[box.row].indexOf(box) + places]);
    runKey(event, {
      ArrowUp: () => this.move(({parent}) => parent),
      ArrowDown: () => this.move((box) => this.rows[box.row + 1]?.find(({parent}) => parent === box)),
      ArrowLeft: () => beside(-1),
      ArrowRight: () => beside(1),
      Enter: () => this.focusOn(this.picked),
      Escape: () => this.session.change({path: ''}),
    });
  }
}
