// The function that was picked: its whole name, its figures, and the ways on from it.
import {button, byId, copyButton, functionLink, link, make, refill, sumOf} from './dom.js';
import {splitByThread} from './profile.js';
import {PathFilter, SelectionError, hasCells} from './scope.js';
import {NO_DETAILS} from './selection.js';
import {counted, secondsText} from './text.js';

/** @typedef {import('./figures.js').Figures} DetailFigures */
/** @typedef {[string, import('./dom.js').Child]} Fact */

const MOST_LISTED_FRAMES = 200;

export class Details {
  /** @param {import('./session.js').Session} session */
  constructor(session) {
    this.session = session;
    this.element = byId('details');
  }

  /** @param {string} hint Shown while nothing is picked. Without one, the pane then closes. */
  show(hint) {
    const {session, element} = this;
    const {run, figures, pickedFunction: index} = session;
    const idle = index === null || figures === null;
    element.hidden = idle && hint === '';
    element.classList.toggle('idle', idle);
    if (idle) return refill(element, ...hint.split('\n').map((line) => make('p', {class: 'muted'}, line)));

    const node = session.pickedFrame;
    const name = make('h2', {id: 'name', tabindex: '0'}, run.names[index]);
    const path = node === null ? null : this.pathFacts(figures, node);
    const facts = [...this.functionFacts(figures, index), ...path ?? [], ...this.spreadFacts(figures, index)];
    return refill(
        element, name,
        make('dl', {}, ...facts.flatMap(([term, value]) => [make('dt', {}, term), make('dd', {'data-fact': term}, value)])),
        make('div', {class: 'line wrapping'},
             button('Focus on function', () => session.focusOnFunction(index)),
             node !== null && path && button('Focus on path', () => session.focusOnPath(node)),
             button('Callers', () => session.change({view: 'bottom-up'})),
             !run.data.diff && button('Source lines', () => session.change({view: 'source'})),
             copyButton(name, 'Copy the name'),
             button('Close', () => {
               session.change(NO_DETAILS);
               /** @type {?HTMLElement} */ (byId('tabs').querySelector('[aria-selected="true"]'))?.focus();
             })),
        ...node === null ? [] : this.stack(figures, node));
  }

  /**
   * @param {DetailFigures} figures
   * @param {number} index
   * @returns {Fact[]}
   */
  functionFacts(figures, index) {
    const [sums, before] = [figures.profile.functions(), figures.before?.functions()];
    const [, module] = figures.run.data.functions[index];
    /** @type {Fact[]} */
    const facts = [['Self', figures.describe(sums.self[index], before?.self[index] ?? 0)],
                   ['Total', figures.describe(sums.total[index], before?.total[index] ?? 0)]];
    if (figures.folded && sums.total[index] === 0 && figures.run.tree.functions.some((own, node) => own === index && figures.profile.totals[node] > 0)) {
      return [['Module', module], ['Folded', 'It counts as its caller until you tick “Library internals”.']];
    }
    return module === '' ? facts : [['Module', module], ...facts];
  }

  /**
   * @param {DetailFigures} figures
   * @param {number} node
   * @returns {?Fact[]} Null if the path is out of focus.
   */
  pathFacts(figures, node) {
    const {session} = this;
    try {
      const {kept} = new PathFilter(session.run, {focus: session.selection.focus, path: session.pathOf(node)});
      return kept && [['This path', figures.describe(figures.profile.valueIn(kept), figures.before?.valueIn(kept) ?? 0)]];
    } catch (error) {
      if (error instanceof SelectionError) return null;
      throw error;
    }
  }

  /**
   * The function's total in each selected rank, or else thread.
   * @param {DetailFigures} figures
   * @param {number} index
   * @returns {Fact[]}
   */
  spreadFacts(figures, index) {
    const {run, scope} = figures;
    const threads = figures.threads.filter((thread) => hasCells(thread, figures.isSliced));
    if (threads.length < 2 || figures.before || !run.metrics[figures.metric].byThread) return [];
    const marked = new Uint8Array(run.names.length);
    marked[index] = 1;
    const kept = run.tree.below(marked);
    for (let node = 0; scope.kept && node < kept.length; node++) kept[node] &= scope.kept[node];
    const splits = splitByThread(run, {...scope, kept});
    const width = run.data.activities.length;
    const byRank = threads.some(({rank}) => rank !== threads[0].rank) && threads.every(({rank}) => rank !== null);
    /** @type {Map<?number, {thread: import('./run.js').Thread, value: number}>} */
    const members = new Map();
    for (const thread of threads) {
      const key = byRank ? thread.rank : thread.index;
      const value = sumOf(splits.subarray(thread.index * width, (thread.index + 1) * width));
      members.set(key, {thread, value: value + (members.get(key)?.value ?? 0)});
    }
    const sorted = [...members.values()].sort((a, b) => b.value - a.value);
    const at = (/** @type {typeof sorted[0]} */ {thread, value}) => make(
        'span', {}, `${figures.text(value)} in `,
        link(byRank ? `rank ${thread.rank}` : thread.label, () => this.session.selectMember(thread, byRank)));
    const over = `${counted(sorted.length, byRank ? 'rank' : 'thread')}${threads.length < figures.threads.length ? ' that this page holds' : ''}`;
    return [['Most', at(sorted[0])], ['Least', at(sorted[sorted.length - 1])],
            ['Mean', `${figures.text(sumOf(sorted.map(({value}) => value)) / sorted.length)} over ${over}`]];
  }

  /**
   * @param {DetailFigures} figures
   * @param {number} last
   */
  stack({run, folded}, last) {
    const {session} = this;
    const {owners, functions} = run.tree;
    const [thread, seconds] = session.selection.moment.split(',').map(Number);
    const when = run.threads[thread] && seconds >= 0 ? `Stack of ${run.threads[thread].label} at ${secondsText(seconds)}` : '';
    const nodes = run.tree.pathTo(last).filter((node) => !folded || when || owners[node] === node).reverse();
    const unlisted = nodes.length - MOST_LISTED_FRAMES;
    return [make('h3', {}, `${when || 'Call path'}, innermost first`),
            make('ol', {id: 'stack', class: 'frames'}, ...nodes.slice(0, MOST_LISTED_FRAMES).map(
                (node) => make('li', {}, functionLink(session, functions[node], node, 36)))),
            unlisted > 0 && make('p', {class: 'muted'}, `${counted(unlisted, 'more caller')}; pick the last to see them.`)];
  }
}
