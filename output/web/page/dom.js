// Small builders. Names from programs only ever become text nodes.
import {fittedName, percentText} from './text.js';

/** @typedef {Node|string|null|false|undefined} Child What is not a node or a text is left out. */

/** @param {Child[]} children */
export function present(children) {
  return /** @type {(Node|string)[]} */ (children.filter(Boolean));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} kind
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 */
export function make(kind, attributes = {}, ...children) {
  const element = document.createElement(kind);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...present(children));
  return element;
}

/** @param {string} id */
export function byId(id) { return /** @type {HTMLElement} */ (document.getElementById(id)); }

/**
 * Replaces an element's content. The keyboard's focus stays on the control of the same name.
 * @param {HTMLElement} element
 * @param {Child[]} children
 */
export function refill(element, ...children) {
  const nameOf = (/** @type {Element} */ control) => control.getAttribute('aria-label') ?? control.textContent;
  const active = document.activeElement;
  const wasInside = active !== null && active !== element && element.contains(active);
  element.replaceChildren(...present(children));
  if (!wasInside) return;
  const controls = /** @type {HTMLElement[]} */ ([...element.querySelectorAll(active.tagName)]);
  controls.find((control) => nameOf(control) === nameOf(active))?.focus({preventScroll: true});
}

/**
 * @param {Child} label
 * @param {() => void} action
 * @param {Record<string, string>} attributes
 */
export function button(label, action, attributes = {}) {
  const element = make('button', {type: 'button', ...attributes}, label);
  element.addEventListener('click', action);
  return element;
}

/**
 * @param {Child} label
 * @param {() => void} action
 * @param {Record<string, string>} attributes
 */
export function link(label, action, attributes = {}) { return button(label, action, {class: 'link', ...attributes}); }

/**
 * A function's name, which shows its details.
 * @param {import('./session.js').Session} session
 * @param {number} index
 * @param {?number} node
 */
export function functionLink(session, index, node = null, room = 72) {
  return link(fittedName(session.run.names[index], room), () => session.pick(index, node), {class: 'link code'});
}

/** @param {string} text Read out by screen readers. */
export function announce(text) { byId('announcer').textContent = text; }

/**
 * @param {HTMLElement} source Its text is copied, or else selected for the user to copy.
 * @param {string} label
 */
export function copyButton(source, label) {
  const element = button('Copy', async () => {
    try {
      await navigator.clipboard.writeText(source.textContent ?? '');
      element.textContent = 'Copied';
      announce('Copied');
      setTimeout(() => { element.textContent = 'Copy'; }, 1500);
    } catch {
      getSelection()?.selectAllChildren(source);
    }
  }, {'aria-label': label});
  return element;
}

/** @param {string} text */
export function tag(text) { return make('span', {class: 'tag'}, text); }

/**
 * Stands in for a view's content.
 * @param {string} title What is missing.
 * @param {Child[]} remedy
 */
export function emptyNote(title, ...remedy) {
  return make('div', {class: 'empty'}, make('h2', {}, title), make('p', {}, ...remedy));
}

/**
 * @param {string} title
 * @param {Child[]} children
 */
export function card(title, ...children) { return make('section', {class: 'card'}, make('h2', {}, title), ...children); }

/**
 * @param {[string, string][]} columns Each one's title and class.
 * @param {HTMLElement[]} rows
 */
export function table(columns, rows, id = '') {
  const titles = columns.map(([title, kind]) => make('th', {class: kind, scope: 'col'}, title));
  return make('table', id ? {id} : {}, make('thead', {}, make('tr', {}, ...titles)), make('tbody', {}, ...rows));
}

/**
 * @param {Child} text
 * @param {number} share From 0 to 1; fills the cell so far.
 */
export function figure(text, share = 0, kind = '') {
  const cell = make('td', {class: `figure ${kind}`}, text);
  if (share > 0.001) cell.style.setProperty('--share', `${Math.min(100 * share, 100)}%`);
  return cell;
}

/** @param {[string, Child][]} entries Each one's colour and label. */
export function legend(entries) {
  return make('div', {class: 'legend'}, ...entries.map(([color, label]) => make(
      'span', {}, make('span', {class: 'swatch', style: `background:${color}`}), label)));
}

/** @param {ArrayLike<number>} values */
export function sumOf(values) {
  let sum = 0;
  for (let at = 0; at < values.length; at++) sum += values[at];
  return sum;
}

/**
 * The activities' indices. Waits come last, so that bars of work line up.
 * @param {import('./run.js').Run} run
 */
export function activityOrder({data: {activities}}) {
  return [...activities.keys()].sort((a, b) => Number(activities[a].waiting) - Number(activities[b].waiting));
}

/**
 * @param {import('./run.js').Run} run
 * @param {number} index
 */
export function activityColor(run, index) { return `var(--${run.data.activities[index].key}, var(--sleep))`; }

/**
 * @param {import('./run.js').Run} run
 * @param {ArrayLike<number>} values By activity.
 * @param {number} full The value that fills the bar.
 */
export function activityBar(run, values, full) {
  return make('div', {class: 'stack'}, ...activityOrder(run).map((index) => values[index] > 0 && make('span', {
    style: `width:${100 * values[index] / full}%;background:${activityColor(run, index)}`,
    title: `${run.data.activities[index].label} ${percentText(values[index], sumOf(values))}`,
  })));
}

/**
 * @param {import('./run.js').Run} run
 * @param {ArrayLike<number>} values By activity.
 */
export function activityLegend(run, values) {
  const total = sumOf(values);
  return legend(activityOrder(run).filter((index) => values[index] > 0 && values[index] >= 0.0005 * total).map(
      (index) => [activityColor(run, index), `${run.data.activities[index].label} ${percentText(values[index], total)}`]));
}

/**
 * @param {MouseEvent} event
 * @param {string[]} lines None hides it.
 */
export function showTip(event, ...lines) {
  const tip = byId('tip');
  tip.hidden = lines.length === 0;
  tip.replaceChildren(...lines.map((line) => make('div', {}, line)));
  const fitsBelow = event.clientY + 18 + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 8), 0)}px`;
  tip.style.top = `${event.clientY + (fitsBelow ? 18 : -tip.offsetHeight - 8)}px`;
}

/**
 * Runs the key's action. Keys with a modifier stay the browser's.
 * @param {KeyboardEvent} event
 * @param {Record<string, () => void>} actions
 */
export function runKey(event, actions) {
  if (event.altKey || event.ctrlKey || event.metaKey || !Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  actions[event.key]();
}
