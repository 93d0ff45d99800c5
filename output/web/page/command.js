// Between a selection and the terminal's options, in both directions.
import {baselineOf, isFolded} from './figures.js';
import {PathFilter, SelectionError, threadTest} from './scope.js';
import {NO_SELECTION} from './selection.js';
import {counted, numbersText, shellQuoted, shellWords} from './text.js';
import {TimeRange} from './time_range.js';

/** @typedef {import('./selection.js').Selection} CommandSelection */

/** The terminal's view with the figures of each of the page's. */
const TERMINAL_VIEWS = new Map([
  ['top-down', 'top-down'], ['flame', 'top-down'], ['bottom-up', 'flat'], ['source', 'lines'], ['ranks', 'threads'],
  ['loops', 'loops'], ['resources', 'resources'],
]);
const VIEWS_OF_FRAMES = ['flame', 'top-down', 'bottom-up', 'source'];

/**
 * @param {string[]} words
 * @returns {Map<string, ?string>} Each option's value, if it has one.
 */
function optionsIn(words) {
  const options = new Map();
  for (let at = 0; at < words.length; at++) {
    const name = words[at];
    options.set(name, words[at + 1]?.startsWith('--') === false ? words[++at] : null);
  }
  return options;
}

/**
 * The selection that shows what these options of `hpcsample report` show.
 * @param {string[]} words
 * @returns {CommandSelection}
 */
export function selectionOfOptions(words) {
  const options = optionsIn(words);
  const given = (/** @type {string} */ name) => options.get(`--${name}`) ?? '';
  const view = [...TERMINAL_VIEWS].find(([, name]) => name === given('view'))?.[0] ??
      (given('view') === 'imbalance' ? 'ranks' : given('view'));
  return {...NO_SELECTION, view, metric: given('metric'), rank: given('rank'), thread: given('thread'),
          process: given('process'), from: given('from'), to: given('to'), focus: given('focus')};
}

/**
 * The terminal takes each option once, so a list that narrows the page's own names what is left.
 * @param {import('./run.js').Run} run
 * @param {CommandSelection} selection
 * @param {Map<string, ?string>} options
 */
function addThreadOptions(run, selection, options) {
  const threads = run.threads.filter(threadTest(selection));
  /** @type {['rank'|'thread'|'process', () => string][]} */
  const lists = [
    ['rank', () => numbersText(threads.map(({rank}) => rank ?? 0))],
    ['thread', () => numbersText(threads.map(({number}) => number))],
    ['process', () => [...new Set(threads.map(({pid}) => pid))].join(',')],
  ];
  for (const [key, left] of lists) {
    if (selection[key] === '') continue;
    options.set(`--${key}`, options.has(`--${key}`) && threads.length > 0 ? left() : selection[key]);
  }
}

/**
 * @param {import('./run.js').Run} run
 * @param {CommandSelection} selection
 * @param {string[]} path
 */
function commandLine(run, selection, path) {
  const {diff, run: facts} = run.data;
  const options = optionsIn(shellWords(run.data.options));
  const view = TERMINAL_VIEWS.get(selection.view);
  const metric = selection.metric || run.metrics[run.data.metric].name;
  if (view && !diff) options.set('--view', view);
  if (metric !== 'CPUTIME') options.set('--metric', metric);
  if (diff?.scaling) options.set('--scaling', diff.scaling);
  if (!diff) addThreadOptions(run, selection, options);
  // The slices' edges, which lead the terminal to the same slices.
  const [from, to] = new TimeRange(run, selection).used ?? [-Infinity, Infinity];
  if (from > run.start) options.set('--from', `${Number(from.toFixed(3))}s`);
  if (to < run.end) options.set('--to', `${Number(to.toFixed(3))}s`);
  if (selection.focus !== '') options.set('--focus', selection.focus);
  if (path.length > 0) options.set('--path', path.join(';'));
  if (run.tree.hasInternals && isFolded(selection) && VIEWS_OF_FRAMES.includes(selection.view)) {
    options.set('--fold-internals', null);
  }
  const directories = facts?.directories ?? diff?.operands ?? [];
  return ['hpcsample', diff ? 'diff' : 'report', ...directories, ...[...options].flat()]
      .flatMap((word) => (word === null ? [] : shellQuoted(word))).join(' ');
}

/**
 * Where the command's figures are not the page's, this says why.
 * @param {import('./run.js').Run} run
 * @param {CommandSelection} selection
 */
function commandCaveat(run, selection) {
  const own = optionsIn(shellWords(run.data.options));
  const narrowsTwice = (own.has('--focus') && selection.focus + selection.path !== '') ||
      (own.has('--path') && selection.focus !== '');
  if (narrowsTwice) {
    return `This page holds only ${run.data.options}. The command cannot add a second focus to that, so it may count more.`;
  }
  const named = run.setAside.filter(threadTest(selection)).filter(
      ({number, isLauncher}) => (number === 0 || isLauncher ? selection.process : selection.thread) !== '');
  return named.length > 0 ? `The command also counts ${counted(named.length, 'idle thread')} that this page left out.` : '';
}

/**
 * @param {import('./run.js').Run} run
 * @param {CommandSelection} selection
 * @param {?PathFilter} filter The selection's, if it is at hand.
 * @returns {?{line: string, caveat: string}} Null if the selection makes no sense.
 */
export function commandOf(run, selection, filter) {
  try {
    const {names} = filter ?? new PathFilter(run, selection);
    const sides = [run.data.diff ? null : baselineOf(selection), selection];
    return {line: sides.flatMap((side) => (side ? commandLine(run, side, names) : [])).join('; '),
            caveat: commandCaveat(run, selection)};
  } catch (error) {
    if (error instanceof SelectionError) return null;
    throw error;
  }
}
