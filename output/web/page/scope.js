// Which threads and call paths a selection takes. The rules are those of the terminal's options.
import {PatternError, matchPattern} from './pattern.js';
import {ROOT} from './run.js';
import {indexFrom} from './selection.js';
import {numbersText, parseNumbers} from './text.js';

/** @typedef {import('./run.js').Run} Run */
/** @typedef {import('./run.js').Thread} Thread */
/** @typedef {import('./selection.js').Selection} Selection */

/** Says why a selection has no figures, and what to do. */
export class SelectionError extends Error {}

/**
 * @param {string} text
 * @param {string} noun
 */
function numberTest(text, noun) {
  const test = text === '' ? () => true : parseNumbers(text);
  if (!test) throw new SelectionError(`“${text}” is no list of ${noun}. Write numbers and ascending ranges, such as 0,4-7.`);
  return test;
}

/**
 * @param {{rank: string, thread: string, process: string}} wanted
 * @returns {(thread: Thread) => boolean}
 */
export function threadTest({rank, thread, process}) {
  const [takesRank, takesThread] = [numberTest(rank, 'ranks'), numberTest(thread, 'threads')];
  const processes = [process, ...process.split(',')];
  return (own) => (rank === '' || (!own.isLauncher && takesRank(own.rank ?? 0))) && takesThread(own.number) &&
      (process === '' || processes.includes(own.program) || processes.includes(`${own.pid}`));
}

/** @param {Thread[]} threads */
function rangeOfThreads(threads) {
  const ranks = threads.flatMap(({rank}) => rank ?? []);
  const brief = (/** @type {number[]} */ numbers) => numbersText(numbers).replace(/^((?:[^,]+,){24}).*/, '$1…');
  return `${ranks.length > 0 ? `ranks ${brief(ranks)} and ` : ''}threads ${brief(threads.map(({number}) => number))}`;
}

/**
 * @param {Run} run
 * @param {{rank: string, thread: string, process: string}} wanted
 */
export function chooseThreads(run, wanted) {
  const threads = run.threads.filter(threadTest(wanted));
  if (threads.length === 0) throw new SelectionError(`No thread matches. This page has ${rangeOfThreads(run.threads)}.`);
  return threads;
}

/**
 * @param {Thread} thread
 * @param {boolean} sliced
 */
export function hasCells(thread, sliced) { return sliced ? thread.hasSlices : thread.hasValues; }

/**
 * The rows of Cells that add up to these threads, if the page holds them.
 * @param {Run} run
 * @param {Thread[]} threads
 * @param {number} metric
 * @param {boolean} sliced
 */
export function findRows(run, threads, metric, sliced) {
  if (!run.metrics[metric].byThread) return threads.length === run.threads.length && !sliced ? [run.threads.length] : null;
  if (threads.every((thread) => hasCells(thread, sliced))) return threads.map(({index}) => index);
  return threads.length === run.threads.length && (!sliced || run.data.axis?.metrics[metric].hasSum) ? [run.threads.length] : null;
}

/**
 * The same, but throws SelectionError.
 * @param {Run} run
 * @param {Thread[]} threads
 * @param {number} metric
 * @param {boolean} sliced
 */
export function rowsOf(run, threads, metric, sliced) {
  const rows = findRows(run, threads, metric, sliced);
  if (rows) return rows;
  if (!run.metrics[metric].byThread) {
    throw new SelectionError(`It has ${run.metrics[metric].name} only for all threads and the whole time. Try the command at its foot.`);
  }
  const held = run.threads.filter((thread) => hasCells(thread, sliced));
  const holders = [findRows(run, run.threads, metric, sliced) && 'all threads together', held.length > 0 && rangeOfThreads(held)];
  throw new SelectionError(
      `To stay small, this page holds call paths ${sliced ? 'over time ' : ''}only for ` +
      `${holders.filter(Boolean).join(', and for ') || 'no thread'}. The command at its foot gives this ` +
      'selection; add -o FILE.html to it for a page.');
}

/**
 * As in the terminal, `^helper$` also finds `helper [one.c]`. Throws PatternError.
 * @param {Run} run
 * @param {string} pattern
 */
function matchFunctions(run, pattern) {
  const found = matchPattern(pattern, run.names);
  const namesakes = run.data.functions.flatMap(([, , , , plain], index) => (plain ? {plain, index} : []));
  matchPattern(pattern, namesakes.map(({plain}) => plain)).forEach((matches, place) => { found[namesakes[place].index] |= matches; });
  return found;
}

/** The call paths that --focus and --path keep. */
export class PathFilter {
  /**
   * @param {Run} run
   * @param {{focus: string, path: string}} wanted
   */
  constructor(run, {focus, path}) {
    this.run = run;
    /** @type {?Uint8Array} By function. */
    this.focused = null;
    try {
      if (focus !== '') this.focused = matchFunctions(run, focus);
    } catch (error) {
      if (!(error instanceof PatternError)) throw error;
      throw new SelectionError(`The focus is no usable pattern: ${error.message}.`);
    }
    /** @type {?Uint8Array} By node; null keeps all. */
    this.kept = this.focused && run.tree.below(this.focused);
    /** As --path takes them. */
    this.names = path === '' ? [] : this.namesAlong(path);
    if (this.names.length > 0) this.kept = this.following();
  }

  /** @param {string} path */
  namesAlong(path) {
    const {tree, names} = this.run;
    const last = indexFrom(path.replace(/i$/, ''), tree.size);
    const nodes = tree.pathTo(last ?? ROOT);
    const start = nodes.findIndex((node) => this.focused?.[tree.functions[node]] ?? true);
    if (start < 0) throw new SelectionError('The address names a call path that this page does not have.');
    return nodes.slice(start).filter((node, place) => place === 0 || path.endsWith('i') || tree.owners[node] === node)
        .map((node) => names[tree.functions[node]].replaceAll(';', ':'));
  }

  /** The same rule as Placer::follow_path. */
  following() {
    const {tree, names} = this.run;
    const ids = new Map(this.names.map((name, place) => [name, place]));
    const wanted = this.names.map((name) => ids.get(name));
    const own = names.map((name) => ids.get(name.replaceAll(';', ':')));
    const steps = new Int32Array(tree.size);
    const kept = new Uint8Array(tree.size);
    for (let node = 1; node < tree.size; node++) {
      if (this.kept && !this.kept[node]) continue;
      let step = steps[tree.parents[node]];
      if (step >= 0 && step < wanted.length) {
        if (own[tree.functions[node]] === wanted[step]) step++;
        else if (step === 0 || tree.owners[node] === node) step = -1;
      }
      steps[node] = step;
      kept[node] = Number(step === wanted.length);
    }
    return kept;
  }
}

/** The functions that the search finds. It marks them, and changes no total. */
export class Search {
  /**
   * @param {Run} run
   * @param {Selection} selection
   */
  constructor(run, {search, regex}) {
    this.text = search.trim();
    this.isPattern = regex !== '';
    this.fault = '';
    const part = this.text.toLowerCase();
    /** By function. */
    this.found = new Uint8Array(run.names.length);
    try {
      this.found = this.isPattern ? matchFunctions(run, this.text) :
                                    Uint8Array.from(run.lowerNames, (name) => Number(name.includes(part)));
    } catch (error) {
      if (!(error instanceof PatternError)) throw error;
      this.fault = `This is no usable pattern: ${error.message}.`;
    }
    /** By node. */
    this.below = run.tree.below(this.found);
  }
}
