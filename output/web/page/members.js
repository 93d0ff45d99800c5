import {ACTIVITIES, activityBar, button, figure, make, showStatus, startDrawing, sumOf, table, themeColor} from './dom.js';

/** @typedef {{label: string, values: import('./model.js').Activities}} Member */

const MOST_BARS = 32;
const CHART_HEIGHT = 180;

/** @param {Member} member */
function waitOf({values}) { return (values.mpi ?? 0) + (values.openmp ?? 0) + (values.locks ?? 0); }

/** @param {Member} member */
function workOf(member) { return sumOf(member.values) - waitOf(member); }

/** A bar for each rank or thread, and each function's spread over them. */
export class MemberChart {
  /** @param {import('./model.js').Model} model */
  constructor(model) {
    this.model = model;
    this.byRank = model.report.run.ranks > 1;
    this.switches = [true, false].map((byRank) => button(byRank ? 'Ranks' : 'Threads', () => {
      this.byRank = byRank;
      this.refresh();
    }));
    this.switches[0].disabled = model.report.run.ranks === 0;
    this.scroller = make('div', {class: 'scroller', tabindex: '0'});
    this.parts = [make('div', {class: 'toolbar line'}, ...this.switches), this.scroller];
    this.hint = 'Work is all but waiting in MPI, in the OpenMP runtime and on locks.';
  }

  refresh() {
    this.switches.forEach((element, index) => { element.ariaPressed = `${this.byRank === (index === 0)}`; });
    const members = this.members();
    const longest = members.reduce((most, {values}) => Math.max(most, sumOf(values)), 0);
    const parts = [];
    let listed = members;
    if (members.length > MOST_BARS) {
      const sorted = [...members].sort((a, b) => workOf(b) - workOf(a));
      listed = [...sorted.slice(0, 8), ...sorted.slice(-4)];
      parts.push(this.columns(members, longest),
                 make('h2', {}, `The 8 with most work and the 4 with least, of ${members.length}`));
    }
    this.scroller.replaceChildren(...parts, ...listed.map((member) => make(
        'div', {class: 'member'}, make('span', {class: 'label', title: member.label}, member.label),
        activityBar(member.values, longest), make('span', {class: 'label muted'}, this.figures(member)))),
        ...this.spreads());
  }

  members() {
    const {report, metricIndex} = this.model;
    /** @type {Map<?number, Member>} */
    const members = new Map();
    report.threads.forEach((thread, index) => {
      const {rank} = report.processes[thread.process];
      const key = this.byRank ? rank : index;
      const label = !this.byRank ? report.labels[index] : rank === null ? 'launcher' : `rank ${rank}`;
      const member = members.get(key) ?? {label, values: {}};
      members.set(key, member);
      for (const [activity, value] of Object.entries(thread.activities[metricIndex])) {
        member.values[activity] = (member.values[activity] ?? 0) + value;
      }
    });
    return [...members.values()];
  }

  /** @param {Member} member */
  figures(member) {
    return `work ${this.model.text(workOf(member))}, wait ${this.model.text(waitOf(member))}`;
  }

  /**
   * Where members share a pixel, it shows the one with most work, so that no straggler is lost.
   * @param {Member[]} members
   * @param {number} longest
   */
  columns(members, longest) {
    const canvas = make('canvas', {role: 'img', 'aria-label': `All ${members.length}, in order`});
    const width = this.scroller.clientWidth - 40;
    const pen = startDrawing(canvas, width, CHART_HEIGHT);
    const count = Math.min(members.length, width);
    const step = width / count;
    const shown = Array.from({length: count}, (_, column) => members
        .slice(Math.floor(column * members.length / count), Math.floor((column + 1) * members.length / count))
        .reduce((a, b) => (workOf(b) > workOf(a) ? b : a)));
    const tops = shown.map(() => CHART_HEIGHT);
    for (const activity of Object.keys(ACTIVITIES)) {
      pen.fillStyle = themeColor(activity);
      shown.forEach(({values}, column) => {
        const height = CHART_HEIGHT * (values[activity] ?? 0) / longest;
        tops[column] -= height;
        pen.fillRect(column * step, tops[column], step > 4 ? step - 1 : step, height);
      });
    }
    canvas.addEventListener('mousemove', ({offsetX}) => {
      const member = shown[Math.floor(offsetX / step)];
      if (member) showStatus(member.label, this.figures(member));
    });
    return canvas;
  }

  spreads() {
    const {model} = this;
    const balance = this.byRank ? model.metric.ranks : model.metric.threads;
    if (!balance) return [];
    const least = 0.005 * model.metric.total / model.report.threads.length;
    const rows = balance.functions
        .filter((spread) => (model.matches ? model.isMatch(spread.function) : spread.max >= least))
        .slice(0, 50).map(({function: index, waiting, min, mean, max, max_at: member}) => make(
            'tr', {}, figure(waiting ? '' : model.text(max - mean)),
            ...[min, mean, max].map((value) => figure(model.text(value))),
            figure(`${member}`),
            make('td', {class: 'name'}, model.report.functions[index].name,
                 waiting ? make('span', {class: 'tag'}, 'wait') : '')));
    const over = this.byRank ? 'ranks' : 'working threads of the least balanced process';
    return [make('h2', {}, `Functions over the ${balance.members} ${over}; balance would win the gain`),
            table([['Gain', 'figure'], ['Min', 'figure'], ['Mean', 'figure'], ['Max', 'figure'],
                   ['Max at', 'figure'], ['Function', 'name']], make('tbody', {}, ...rows))];
  }
}
