// Small builders. Names from programs only ever become text nodes.
import {percentText} from './model.js';

/**
 * What a tab shows. `refresh` follows a change of metric, search, theme or size.
 * @typedef {{parts: HTMLElement[], hint: string, refresh: () => void}} View
 */

/** @type {Record<string, string>} Waits come last, so that bars of work line up. */
export const ACTIVITIES = {
  computing: 'computing', io: 'I/O', sleep: 'sleep', not_sampled: 'not sampled',
  mpi: 'MPI', openmp: 'OpenMP waits', locks: 'lock waits',
};

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node|string)[]} children
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** @param {string} id */
export function byId(id) { return /** @type {HTMLElement} */ (document.getElementById(id)); }

/**
 * @param {string} label
 * @param {() => void} action
 */
export function button(label, action) {
  const element = make('button', {type: 'button'}, label);
  element.addEventListener('click', action);
  return element;
}

/**
 * @param {string} title
 * @param {string} detail
 */
export function showStatus(title, detail = '') {
  byId('status').replaceChildren(
      make('div', {class: 'name'}, title), make('div', {class: 'name muted'}, detail));
}

/**
 * @param {[string, string][]} columns Each one's title and class.
 * @param {HTMLElement} body
 */
export function table(columns, body) {
  const titles = columns.map(([title, kind]) => make('th', {class: kind, scope: 'col'}, title));
  return make('table', {}, make('thead', {}, make('tr', {}, ...titles)), body);
}

/**
 * @param {string} text
 * @param {number} share From 0 to 1; tints the cell.
 */
export function figure(text, share = 0) {
  const cell = make('td', {class: 'figure'}, text);
  if (share > 0) cell.style.background = `rgb(var(--heat) / ${0.5 * Math.sqrt(share)})`;
  return cell;
}

/**
 * @param {[string, string][]} entries Each one's colour and label.
 */
export function legend(entries) {
  return make('div', {class: 'legend'}, ...entries.map(([color, label]) => make(
      'span', {class: 'name', title: label},
      make('span', {class: 'swatch', style: `background:${color}`}), label)));
}

/**
 * @param {import('./model.js').Activities} values
 * @param {number} full The value that fills the bar.
 */
export function activityBar(values, full) {
  const parts = Object.keys(ACTIVITIES).filter((key) => values[key]).map((key) => make('span', {
    style: `width:${100 * values[key] / full}%;background:var(--${key})`,
    title: `${ACTIVITIES[key]} ${percentText(values[key], sumOf(values))}`,
  }));
  return make('div', {class: 'stack'}, ...parts);
}

/** @param {import('./model.js').Activities} values */
export function sumOf(values) { return Object.values(values).reduce((sum, value) => sum + value, 0); }

/** @param {string} name Of a CSS variable. */
export function themeColor(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** @param {string} text */
function hashOf(text) {
  let hash = 2166136261;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 16777619);
  return hash >>> 0;
}

/** @param {string} module */
export function isMpiModule(module) { return /^lib(mpi|open-|pmi)|^mca_/.test(module); }

/**
 * A module's functions share a hue, and those of runtimes have their activity's.
 * @param {import('./model.js').FunctionInfo} info
 */
export function functionColor({name, module}) {
  const shade = hashOf(name);
  let hue = 8 + hashOf(module) % 14 + shade % 26;
  if (isMpiModule(module)) hue = 245 + shade % 20;
  else if (/^lib[gi]?omp/.test(module)) hue = 195 + shade % 20;
  else if (/^(lib(c|m|pthread)[.-]|ld-|\[vdso)/.test(module)) hue = 140 + shade % 25;
  const saturation = module === '' ? 6 : hue < 100 ? 82 : 52;
  return `hsl(${hue} ${saturation}% ${68 + (shade >>> 8) % 9}%)`;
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

/**
 * Gives up parameters, template arguments and outer scopes before it cuts a name's end.
 * @param {string} name
 * @param {number} room In characters.
 */
export function fittedName(name, room) {
  let text = name;
  if (text.length > room) text = text.replaceAll('(anonymous namespace)::', '');
  if (text.length > room) text = text.replace(/(.)\(.*\)( const)?$/, '$1');
  if (text.length > room) text = text.replace(/(\w)<.*>/, '$1<\u2026>');
  if (text.length > room) text = text.split('::').slice(-2).join('::');
  return text.length > room ? `${text.slice(0, Math.max(room - 1, 0))}\u2026` : text;
}
