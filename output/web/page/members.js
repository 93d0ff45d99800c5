// Who works and who waits: a bar for each rank or thread, and each function's spread over them.
import {makeCanvas, listenToDrags, startDrawing, themeColor} from './canvas.js';
import {activityBar, activityLegend, activityOrder, button, card, figure, functionLink, link, make, refill, showTip, table, tag} from './dom.js';
import {splitByThread} from './profile.js';
import {hasCells} from './scope.js';
import {counted, numbersText} from './text.js';

/**
 * @typedef {{label: string, thread: import('./run.js').Thread, values: Float64Array, work: number,
 *            wait: number, selected: boolean}} Member `thread` is its first.
 */

const MOST_BARS = 32;
const COLUMNS_HEIGHT = 150;
const MOST_SPREADS = 30;

export class MemberChart {
  /** @param {import('./session.js').Session} session */
  constructor(session) {
    this.session = session;
    this.hint = '';
    this.hasRanks = new Set(session.run.threads.flatMap(({rank}) => rank ?? [])).size > 1;
    this.byRank = this.hasRanks;
    this.element = make('div', {class: 'scroller cards', tabindex: '0'});
  }

  /**
   * Ranks that are not selected stay in sight, so that another can be chosen.
   * @param {import('./figures.js').Figures} figures
   */
  members(figures) {
    const {run, scope} = figures;
    const {activities} = run.data;
    const splits = splitByThread(run, scope);
    const [chosen, chosenRanks] = [new Uint8Array(run.threads.length), new Set()];
    for (const {index, rank} of figures.threads) {
      chosen[index] = 1;
      chosenRanks.add(rank);
    }
    const needsValues = scope.kept !== null || figures.isSliced;
    const isKnown = (/** @type {import('./run.js').Thread} */ thread) => run.metrics[figures.metric].byThread && hasCells(thread, figures.isSliced);
    const sums = new Float64Array(splits.length);
    /** @type {Map<?number, Member>} */
    const members = new Map();
    for (const thread of run.threads) {
      const {index, rank} = thread;
      if (needsValues && !isKnown(thread)) continue;
      if (this.byRank ? chosenRanks.has(rank) && !chosen[index] : !chosenRanks.has(rank)) continue;
      let member = members.get(this.byRank ? rank : index);
      if (!member) {
        const label = !this.byRank ? thread.label : rank === null ? 'launcher' : `rank ${rank}`;
        member = {label, thread, values: sums.subarray(index * activities.length, (index + 1) * activities.length),
                  work: 0, wait: 0, selected: chosen[index] === 1 && figures.threads.length < run.threads.length};
        members.set(this.byRank ? rank : index, member);
      }
      for (let activity = 0; activity < activities.length; activity++) {
        const value = splits[index * activities.length + activity];
        member.values[activity] += value;
        if (activities[activity].waiting) member.wait += value;
        else member.work += value;
      }
    }
    return {members: [...members.values()], isPartial: needsValues && !run.threads.every(isKnown)};
  }

  /** @param {import('./figures.js').Figures} figures */
  show(figures) {
    const {run} = figures;
    const {members, isPartial} = this.members(figures);
    const noun = this.byRank ? 'rank' : 'thread';
    const longest = members.reduce((most, {work, wait}) => Math.max(most, work + wait), 0);
    const sorted = [...members].sort((a, b) => b.work - a.work);
    const many = members.length > MOST_BARS;
    const listed = many ? [...new Set([...sorted.slice(0, 8), ...sorted.filter(({selected}) => selected).slice(0, 8), ...sorted.slice(-4)])] : members;
    const switches = [true, false].map((byRank) => button(byRank ? 'By rank' : 'By thread', () => {
      this.byRank = byRank;
      this.show(figures);
    }, {'aria-pressed': `${byRank === this.byRank}`}));
    const bars = table([[this.byRank ? 'Rank' : 'Thread', 'member'], ['Activities', ''], ['Work', 'figure'], ['Wait', 'figure wide'], ['Show', 'actions']],
                       listed.map((member) => this.row(figures, member, longest, sorted)), 'members');
    refill(this.element,
           card(`${figures.metricName} of ${counted(members.length, noun)}`,
                make('div', {class: 'line wrapping'}, ...this.hasRanks ? switches : [], activityLegend(run, figures.profile.activities)),
                make('p', {class: 'muted'}, 'Work is the time outside MPI, OpenMP waits and lock waits.'),
                isPartial && make('p', {class: 'warning'}, `For this selection the page can tell apart only these ${noun}s.`),
                many && this.columns(figures, members, longest),
                many && make('h3', {}, 'Those with most work and those with least'), bars),
           this.spreads(figures));
  }

  /**
   * @param {import('./figures.js').Figures} figures
   * @param {Member} member
   * @param {number} longest
   * @param {Member[]} sorted By work.
   */
  row(figures, member, longest, sorted) {
    const {session, byRank} = this;
    const {label, thread} = member;
    const selected = sorted.filter((other) => other.selected);
    // Against the selected one, or else against the other extreme.
    const other = selected.length === 1 && selected[0] !== member ? selected[0] : sorted[member === sorted[0] ? sorted.length - 1 : 0];
    const canCompare = other !== member && (thread.rank !== null ? other.thread.rank !== null : thread.process === other.thread.process);
    const compare = () => session.selectMember(thread, byRank, {
      view: 'flame', againstRank: `${other.thread.rank ?? ''}`, againstThread: byRank ? '' : `${other.thread.number}`,
    });
    return make(
        'tr', member.selected ? {class: 'picked'} : {},
        make('td', {title: `${thread.program}[${thread.pid}] on ${thread.host}`}, link(label, () => session.selectMember(thread, byRank))),
        make('td', {}, activityBar(figures.run, member.values, longest)),
        figure(figures.text(member.work)), figure(figures.text(member.wait), 0, 'wide'),
        make('td', {class: 'actions'},
             link('Call paths', () => session.selectMember(thread, byRank, {view: 'flame'}), {'aria-label': `Call paths of ${label}`}),
             canCompare && link('Compare', compare, {'aria-label': `Compare ${label} with ${other.label}`, title: `Compare with ${other.label}`})));
  }

  /**
   * Where members share a pixel, it shows the one with most work, so that no straggler is lost.
   * @param {import('./figures.js').Figures} figures
   * @param {Member[]} members
   * @param {number} longest
   */
  columns(figures, members, longest) {
    const {run} = figures;
    const canvas = makeCanvas({role: 'img', 'aria-label': `All ${members.length} in order. The table lists the extremes.`});
    const width = Math.max(this.element.clientWidth - 40, 1);
    const pen = startDrawing(canvas, width, COLUMNS_HEIGHT + 6);
    const count = Math.min(members.length, width);
    const step = width / count;
    const firstOf = (/** @type {number} */ column) => Math.floor(column * members.length / count);
    const groups = Array.from({length: count}, (_, column) => members.slice(firstOf(column), firstOf(column + 1)));
    const shown = groups.map((group) => group.reduce((a, b) => (b.work > a.work ? b : a)));
    const tops = shown.map(() => COLUMNS_HEIGHT);
    for (const activity of activityOrder(run)) {
      pen.fillStyle = themeColor(run.data.activities[activity].key);
      shown.forEach(({values}, column) => {
        const height = COLUMNS_HEIGHT * values[activity] / longest;
        pen.fillRect(column * step, tops[column] -= height, step > 4 ? step - 1 : step, height);
      });
    }
    pen.fillStyle = themeColor('accent');
    groups.forEach((group, column) => group.some(({selected}) => selected) && pen.fillRect(column * step, COLUMNS_HEIGHT + 2, Math.max(step, 2), 4));
    const columnAt = (/** @type {number} */ x) => Math.min(Math.max(Math.floor(x / step), 0), count - 1);
    canvas.addEventListener('mousemove', (event) => {
      const {label, work, wait} = shown[columnAt(event.offsetX)];
      showTip(event, label, `Work ${figures.text(work)}, wait ${figures.text(wait)}`);
    });
    listenToDrags(canvas, (left, right) => {
      const threads = groups.slice(columnAt(left), columnAt(right) + 1).flat().map(({thread}) => thread);
      this.session.change({rank: numbersText(threads.flatMap(({rank}) => rank ?? [])),
                           ...this.byRank ? {} : {thread: numbersText(threads.map(({number}) => number))}});
    }, ({offsetX}) => this.session.selectMember(shown[columnAt(offsetX)].thread, this.byRank));
    return make('div', {class: 'plot card'}, canvas);
  }

  /** @param {import('./figures.js').Figures} figures */
  spreads(figures) {
    const {session, byRank} = this;
    const {run, search} = session;
    const {ranks, threads, units} = run.metrics[figures.metric];
    const balance = byRank ? ranks : threads;
    const least = 0.01 * balance.spreads.reduce((most, {max}) => Math.max(most, max), 0);
    const text = (/** @type {number} */ value) => figures.text(value * units);
    const rows = balance.spreads.filter((spread) => (search ? search.found[spread.function] : spread.max >= least))
        .slice(0, MOST_SPREADS).map(({function: index, waiting, min, mean, max, maxAt}) => {
          const thread = run.threads.find((own) => (byRank ? own.rank === maxAt : own.process === balance.process && own.number === maxAt));
          return make('tr', {}, figure(!waiting && text(max - mean)), figure(text(min), 0, 'wide'), figure(text(mean), 0, 'wide'), figure(text(max)),
                      figure(thread && link(`${maxAt}`, () => session.selectMember(thread, byRank),
                                            {'aria-label': `${byRank ? 'Rank' : 'Thread'} ${maxAt}`})),
                      make('td', {}, functionLink(session, index), waiting && tag('wait')));
        });
    const over = byRank ? counted(balance.members, 'rank') : `the ${balance.members} working threads of the least balanced process`;
    return rows.length > 0 && card(
        `Functions over ${over}${figures.isWhole ? '' : ', in the whole run'}`,
        make('p', {class: 'muted'}, 'The gain is what perfect balance would save: the most less the mean.'),
        table([['Gain', 'figure'], ['Least', 'figure wide'], ['Mean', 'figure wide'], ['Most', 'figure'], ['Most at', 'figure'], ['Function', '']], rows));
  }
}
