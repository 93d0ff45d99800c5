// The one selection. It is plain text throughout, so the address holds all of it.

/** Every part, as it is when nothing is selected. */
export const NO_SELECTION = Object.freeze({
  view: '',
  metric: '',
  rank: '',
  thread: '',
  process: '',
  /** The ranks or threads that the selected ones are compared with. */
  againstRank: '',
  againstThread: '',
  /** Seconds since the start of the run. */
  from: '',
  to: '',
  /** A pattern, as for --focus. */
  focus: '',
  /** The node at the path's end. An "i" after it keeps the internal frames in the path. */
  path: '',
  internals: '',
  search: '',
  regex: '',
  /** What the details are about: a function, maybe at a node, maybe at "thread,seconds". */
  function: '',
  frame: '',
  moment: '',
});

/** @typedef {Record<keyof typeof NO_SELECTION, string>} Selection */

export const NO_DETAILS = Object.freeze({function: '', frame: '', moment: ''});

/**
 * @param {string} address Its part from the # on.
 * @returns {Selection}
 */
export function selectionFrom(address) {
  const given = new URLSearchParams(address.slice(1));
  return /** @type {Selection} */ (
    Object.fromEntries(Object.keys(NO_SELECTION).map((key) => [key, given.get(key) ?? ''])));
}

/** @param {Selection} selection */
export function addressOf(selection) {
  return `#${new URLSearchParams(Object.entries(selection).filter(([, value]) => value !== ''))}`;
}

/**
 * @param {string} text
 * @param {number} count
 * @returns {?number} Null unless the text is an index below `count`, as it may be in a typed address.
 */
export function indexFrom(text, count) { return /^\d+$/.test(text) && Number(text) < count ? Number(text) : null; }
