// What the drawn views share.
import {byId, make} from './dom.js';

/** Of the canvases' font, in pixels. */
export const CHARACTER_WIDTH = 7.25;

/** @param {string} name Of a CSS variable. */
export function themeColor(name) {
  const style = getComputedStyle(document.documentElement);
  return style.getPropertyValue(`--${name}`) || style.getPropertyValue('--sleep');
}

/** @param {Record<string, string>} attributes */
export function makeCanvas(attributes) {
  const canvas = make('canvas', attributes);
  canvas.addEventListener('mouseleave', () => { byId('tip').hidden = true; });
  return canvas;
}

/**
 * Sizes and clears a canvas, and returns a pen that measures in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function startDrawing(canvas, width, height) {
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = '12px ui-monospace, monospace';
  pen.textBaseline = 'middle';
  return pen;
}

/** @param {string} text */
function hashOf(text) {
  let hash = 2166136261;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 16777619);
  return hash >>> 0;
}

/** @type {Record<string, [number, number]>} Hue and saturation. */
const CODE_HUES = {
  'program': [18, 85], 'Python': [50, 78], 'MPI': [248, 70], 'OpenMP': [198, 66], 'C library': [146, 42], 'no function': [220, 8],
};

/**
 * A key of CODE_HUES.
 * @param {import('./run.js').Run} run
 * @param {number} index Of a function.
 */
export function kindOfCode(run, index) {
  const [, module, activity, isSystem] = run.data.functions[index];
  const {key} = run.data.activities[activity];
  if (module === '') return 'no function';
  if (key === 'mpi' || key === 'openmp') return key === 'mpi' ? 'MPI' : 'OpenMP';
  return module === '[python]' ? 'Python' : isSystem ? 'C library' : 'program';
}

/**
 * Light in both themes, so that dark text stands out.
 * @param {string} kind
 * @param {string} name Varies the shade, so that neighbours differ.
 */
export function codeColor(kind, name = '') {
  const [hue, saturation] = CODE_HUES[kind];
  const shade = hashOf(name.slice(0, 200));
  return `hsl(${hue + shade % 16} ${saturation}% ${72 + (shade >>> 8) % 9}%)`;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {{left: number, width: number, from: number, to: number}} plot Pixels, and the seconds that they show.
 * @param {number} y The middle of the labels.
 */
export function drawTimeAxis(pen, {left, width, from, to}, y) {
  pen.fillStyle = themeColor('muted');
  const rough = (to - from) * 90 / width;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const digits = Math.min(Math.max(0, Math.ceil(-Math.log10(step) - 1e-9)), 9);
  for (let tick = Math.ceil(from / step); tick * step < to; tick++) {
    const x = left + width * (tick * step - from) / (to - from);
    const label = `${(tick * step).toFixed(digits)} s`;
    pen.fillRect(x, y - 6, 1, 13);
    if (x + 4 + label.length * CHARACTER_WIDTH < left + width) pen.fillText(label, x + 4, y);
  }
}

/**
 * Lets the pointer drag out a stretch of a canvas, which is shaded meanwhile.
 * @param {HTMLCanvasElement} canvas Its parent has to be positioned.
 * @param {(left: number, right: number) => void} onDrag
 * @param {(event: PointerEvent) => void} onClick
 */
export function listenToDrags(canvas, onDrag, onClick = () => {}) {
  const shade = make('div', {class: 'brush'});
  /** @type {?number} */
  let start = null;
  const stop = () => {
    start = null;
    shade.remove();
  };
  canvas.addEventListener('pointerdown', (event) => {
    if (event.button !== 0) return;
    start = event.offsetX;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener('pointermove', ({offsetX}) => {
    if (start === null || Math.abs(offsetX - start) < 4) return;
    shade.style.left = `${canvas.offsetLeft + Math.min(start, offsetX)}px`;
    shade.style.width = `${Math.abs(offsetX - start)}px`;
    canvas.after(shade);
  });
  canvas.addEventListener('pointercancel', stop);
  canvas.addEventListener('pointerup', (event) => {
    if (start === null) return;
    const ends = [Math.min(start, event.offsetX), Math.max(start, event.offsetX)];
    stop();
    if (ends[1] - ends[0] < 4) onClick(event);
    else onDrag(ends[0], ends[1]);
  });
}
