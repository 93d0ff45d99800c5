// Holds the selection, keeps the address in step with it, and tells the views when it changes.
import {Figures, figuresKey} from './figures.js';
import {patternOfName} from './pattern.js';
import {Search, SelectionError} from './scope.js';
import {NO_DETAILS, addressOf, indexFrom, selectionFrom} from './selection.js';

/**
 * What a tab shows. `show` follows every change of the selection, the theme or the size.
 * @typedef {{element: HTMLElement, hint: string, show: (figures: Figures) => void}} View
 */

export class Session {
  /** @param {import('./run.js').Run} run */
  constructor(run) {
    this.run = run;
    this.selection = selectionFrom(location.hash);
    /** @type {?Figures} Null if there is a `problem`. */
    this.figures = null;
    this.problem = '';
    /** @type {?Search} */
    this.search = null;
    this.keys = {figures: '', search: ''};
    /** Of the last change: a run of changes of one kind is one step of Back. */
    this.lastKind = '';
    this.onChange = () => {};
    addEventListener('popstate', () => this.followAddress());
    addEventListener('pageshow', ({persisted}) => persisted && this.followAddress());
  }

  followAddress() {
    this.selection = selectionFrom(location.hash);
    this.lastKind = '';
    this.refresh();
  }

  /** @param {Partial<import('./selection.js').Selection>} changes */
  change(changes, kind = '') {
    const selection = {...this.selection, ...changes};
    const address = addressOf(selection);
    if (address === addressOf(this.selection)) return;
    this.selection = selection;
    try {
      if (kind !== '' && kind === this.lastKind) history.replaceState(null, '', address);
      else history.pushState(null, '', address);
    } catch (error) {
      // Browsers refuse when a key that is held down changes the address too often.
      if (!(error instanceof DOMException)) throw error;
    }
    this.lastKind = kind;
    this.refresh();
  }

  refresh() {
    const {run, selection} = this;
    const keys = {figures: figuresKey(selection), search: `${selection.regex}:${selection.search.trim()}`};
    if (keys.search !== this.keys.search) this.search = selection.search.trim() === '' ? null : new Search(run, selection);
    try {
      if (keys.figures !== this.keys.figures) [this.figures, this.problem] = [new Figures(run, selection), ''];
    } catch (error) {
      if (!(error instanceof SelectionError)) throw error;
      [this.figures, this.problem] = [null, error.message];
    }
    this.keys = keys;
    this.onChange();
  }

  get pickedFunction() { return indexFrom(this.selection.function, this.run.names.length); }
  get pickedFrame() { return indexFrom(this.selection.frame, this.run.tree.size) || null; }

  /**
   * Shows a function's details.
   * @param {number} index
   * @param {?number} node Where it was picked, if at one call path.
   */
  pick(index, node = null) { this.change({...NO_DETAILS, function: `${index}`, frame: `${node ?? ''}`}, 'pick'); }

  /**
   * Selects a thread, or all of its rank.
   * @param {import('./run.js').Thread} thread
   * @param {boolean} byRank
   * @param {Partial<import('./selection.js').Selection>} more
   */
  selectMember({rank, pid, number}, byRank, more = {}) {
    const hasOthers = this.run.threads.some((other) => other.rank === rank && other.pid !== pid);
    const process = rank === null ? hasOthers || this.run.threads.some((other) => other.rank !== null) : hasOthers && !byRank;
    this.change({rank: `${rank ?? ''}`, process: process ? `${pid}` : '', ...byRank ? {} : {thread: `${number}`}, ...more});
  }

  /** @param {number} index */
  focusOnFunction(index) { this.change({focus: patternOfName(this.run.names[index]), path: ''}); }

  /** @param {number} node */
  pathOf(node) { return `${node}${this.figures?.folded ? '' : 'i'}`; }

  /** @param {number} node */
  focusOnPath(node) { this.change({path: this.pathOf(node)}); }
}
