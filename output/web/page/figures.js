// All that follows from a selection, worked out once for every view.
import {Profile} from './profile.js';
import {remembered} from './run.js';
import {PathFilter, SelectionError, chooseThreads, findRows, rowsOf} from './scope.js';
import {growthText, percentText} from './text.js';
import {TimeRange} from './time_range.js';

/** @typedef {import('./selection.js').Selection} FigureSelection */

/** @param {FigureSelection} selection As in the terminal, the summary always folds, and loops never. */
export function isFolded({internals, view}) { return view === '' || (internals === '' && view !== 'loops'); }

/** @param {FigureSelection} selection Two selections with one key have the same figures. */
export function figuresKey(selection) {
  const {metric, rank, thread, process, againstRank, againstThread, from, to, focus, path} = selection;
  return JSON.stringify([metric, rank, thread, process, againstRank, againstThread, from, to, focus, path, isFolded(selection)]);
}

/**
 * @param {FigureSelection} selection
 * @returns {?FigureSelection} What it is compared with.
 */
export function baselineOf(selection) {
  const {rank, thread, againstRank, againstThread} = selection;
  if (againstRank === '' && againstThread === '') return null;
  return {...selection, rank: againstRank || rank, thread: againstThread || thread};
}

/** @param {FigureSelection} selection */
function sideName({rank, thread}) {
  return [rank && `rank ${rank}`, thread && `thread ${thread}`].filter(Boolean).join(' ') || 'all';
}

export class Figures {
  /**
   * Throws SelectionError.
   * @param {import('./run.js').Run} run
   * @param {FigureSelection} selection
   */
  constructor(run, selection) {
    const {diff} = run.data;
    this.run = run;
    this.metric = selection.metric === '' ? run.data.metric : run.metricNamed(selection.metric);
    if (this.metric < 0) throw new SelectionError(`This page has no metric ${selection.metric}.`);
    this.metricName = run.metrics[this.metric].name;
    this.folded = isFolded(selection);
    this.filter = new PathFilter(run, selection);
    this.threads = diff ? [] : chooseThreads(run, selection);
    this.range = new TimeRange(run, selection);
    this.isSliced = this.range.used !== null;
    this.isWhole = this.threads.length === run.threads.length && this.filter.kept === null && !this.isSliced;
    this.slicedRows = run.data.axis ? findRows(run, this.threads, this.metric, true) : null;
    this.scope = {metric: this.metric, rows: diff ? [1] : rowsOf(run, this.threads, this.metric, this.isSliced),
                  kept: this.filter.kept, taken: this.range.taken, folded: this.folded};
    this.profile = new Profile(run, this.scope);
    if (this.isWhole) this.profile.useExactTotals(diff ? 1 : this.metric);

    const baseline = diff ? null : baselineOf(selection);
    /** @type {?Profile} What `profile` is compared with. */
    this.before = null;
    if (diff) this.before = new Profile(run, {...this.scope, rows: [0]});
    if (diff && this.isWhole) this.before?.useExactTotals(0);
    if (baseline) this.before = new Profile(run, {...this.scope, rows: rowsOf(run, chooseThreads(run, baseline), this.metric, this.isSliced)});
    this.sideNames = baseline ? [sideName(baseline), sideName(selection)] : ['before', 'after'];
    /** @type {Map<number, Profile>} */
    this.profiles = new Map([[this.metric, this.profile]]);
  }

  get isEmpty() { return this.profile.total === 0 && !this.before?.total; }
  /** Noise was judged on the whole runs. */
  get knowsNoise() { return this.run.data.diff !== undefined && this.isWhole; }

  /** @param {number} metric */
  profileOf(metric) {
    const rows = findRows(this.run, this.threads, metric, this.isSliced) ?? [];
    return remembered(this.profiles, metric, () => new Profile(this.run, {...this.scope, metric, rows}));
  }

  /** The metric's value in all that the page holds. */
  wholeValue() {
    const {run} = this;
    const {starts, values} = run.cells[this.metric];
    if (run.data.diff) return values.subarray(starts[1], starts[2]).reduce((a, b) => a + b, 0);
    const count = run.data.activities.length;
    let sum = 0;
    for (let at = this.metric * count; at < run.splits.length; at += run.metrics.length * count) {
      for (let activity = 0; activity < count; activity++) sum += run.splits[at + activity];
    }
    return sum;
  }

  /** @param {number} value */
  text(value) { return this.run.text(this.metric, value); }
  /** @param {number} value */
  percent(value) { return percentText(value, this.profile.total); }
  /** @param {number} value */
  signedText(value) { return `${value > 0 ? '+' : ''}${this.text(value)}`; }

  /**
   * Under --scaling, a change is a share of the second run: the efficiency lost there.
   * @param {number} before
   * @param {number} after
   */
  growth(before, after) { return this.run.data.diff?.scaling ? this.percent(after - before) : growthText(before, after); }

  /**
   * @param {number} value
   * @param {number} before Counts only in a comparison.
   */
  describe(value, before) {
    if (!this.before) return `${this.text(value)} (${this.percent(value)})`;
    return `${this.text(before)} → ${this.text(value)}, ${this.signedText(value - before)} (${this.growth(before, value)})`;
  }
}
