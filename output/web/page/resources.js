// Memory, I/O and the kernel's other counts, of the processes that the selection has threads of.
import {themeColor} from './canvas.js';
import {card, emptyNote, figure, functionLink, link, make, refill, table} from './dom.js';
import {Unpacker} from './run.js';
import {bytesText, countText, counted, percentText, secondsText} from './text.js';
import {RunChart, xOfTime} from './time_plot.js';

/**
 * @typedef {{function: ?number, place: string}} CodePlace
 * @typedef {object} Resources
 * @property {string} absent Why there are none, if that is so.
 * @property {{label: string, unit: 'bytes'|'microseconds'|'count'}[]} kinds The first is resident memory.
 * @property {number[]} edges Of the slices, in seconds.
 * @property {string} totals For each process that has any: its index, and a number a kind; for memory the peak.
 * @property {string} series The same with a number a kind and slice, for some processes. The index is one more,
 *     and 0 stands for the sum of all.
 * @property {(CodePlace & {share: number})[]} growth
 * @property {boolean} growthInFaults
 * @property {(CodePlace & {file: string, call: string, seconds: number})[]} files
 */

const RESOURCE_CHART_HEIGHT = 56;
const UNIT_TEXTS = {bytes: bytesText, count: countText, microseconds: (/** @type {number} */ value) => secondsText(value / 1e6)};

/**
 * @param {string} text
 * @param {number} width
 * @returns {Map<number, Float64Array>} Each row by its first number.
 */
function unpackRows(text, width) {
  const numbers = new Unpacker(text).rest();
  const rows = new Map();
  for (let at = 0; at < numbers.length; at += width + 1) {
    rows.set(numbers[at], numbers.subarray(at + 1, at + 1 + width).map((thousandths) => thousandths / 1000));
  }
  return rows;
}

export class ResourceView {
  /**
   * @param {import('./session.js').Session} session
   * @param {Resources} resources
   */
  constructor(session, resources) {
    const {kinds, edges} = resources;
    this.session = session;
    this.resources = resources;
    this.hint = '';
    this.slices = Math.max(edges.length - 1, 0);
    this.totals = unpackRows(resources.totals, kinds.length);
    this.series = unpackRows(resources.series, kinds.length * this.slices);
    /** @type {number[][]} By kind and slice: the memory, or else the rate. */
    this.heights = [];
    this.charts = kinds.map(({label}, kind) => new RunChart(session, `${label} over time`, (seconds) => {
      const slice = edges.findIndex((edge) => edge > seconds) - 1;
      return [`${this.heightText(kind, this.heights[kind].at(Math.max(slice, -1)) ?? 0)} at ${secondsText(seconds)}`];
    }));
    this.element = make('div', {class: 'scroller cards', tabindex: '0'});
  }

  /**
   * @param {number} kind
   * @param {number} height
   */
  heightText(kind, height) { return `${UNIT_TEXTS[this.resources.kinds[kind].unit](height)}${kind === 0 ? '' : '/s'}`; }

  /** @param {import('./figures.js').Figures} figures */
  show(figures) {
    const {absent, kinds, edges} = this.resources;
    const threads = [...new Map(figures.threads.filter(({process}) => this.totals.has(process)).reverse()
        .map((thread) => [thread.process, thread])).values()].reverse();
    if (threads.length === 0) {
      refill(this.element, emptyNote('There are no resources to show.', absent || 'The selected processes have none.'));
      return;
    }
    const isAll = threads.length === this.totals.size;
    const rows = isAll ? [0] : threads.map(({process}) => process + 1).filter((row) => this.series.has(row));
    this.heights = kinds.map((_, kind) => edges.slice(1).map((end, slice) => rows.reduce(
        (sum, row) => sum + (this.series.get(row)?.[kind * this.slices + slice] ?? 0), 0) / (kind === 0 ? 1 : end - edges[slice])));
    const drawn = [...kinds.keys()].filter((kind) => this.heights[kind].some((height) => height > 0));
    const whose = isAll || rows.length === threads.length ? counted(threads.length, 'process', 'processes') :
        `the ${rows.length} of the ${threads.length} selected processes that this page holds`;
    refill(this.element, this.causes(figures),
           drawn.length > 0 && card(`Over time, summed over ${whose}`, make('div', {class: 'columns charts'}, ...drawn.map((kind) => make(
               'div', {}, make('div', {}, `${kinds[kind].label} `,
                               make('span', {class: 'muted'}, `up to ${this.heightText(kind, Math.max(...this.heights[kind]))}`)),
               this.charts[kind].element)))),
           this.spreads(figures, threads));
    for (const kind of drawn) this.draw(kind);
  }

  /** @param {number} kind */
  draw(kind) {
    const {edges} = this.resources;
    const top = Math.max(...this.heights[kind]);
    this.charts[kind].draw(RESOURCE_CHART_HEIGHT, (pen, plot) => {
      pen.fillStyle = themeColor('raised');
      pen.fillRect(0, 0, plot.width, RESOURCE_CHART_HEIGHT);
      pen.fillStyle = themeColor(kind === 0 ? 'openmp' : 'io');
      this.heights[kind].forEach((height, slice) => {
        const [left, right] = [Math.round(xOfTime(plot, edges[slice])), Math.round(xOfTime(plot, edges[slice + 1]))];
        pen.fillRect(left, RESOURCE_CHART_HEIGHT, right - left, -RESOURCE_CHART_HEIGHT * height / top);
      });
    });
  }

  /**
   * @param {number} process
   * @param {number} kind
   * @param {?[number, number]} range
   */
  amount(process, kind, range) {
    const series = this.series.get(process + 1);
    if (!range || !series || kind === 0) return this.totals.get(process)?.[kind] ?? 0;
    const {edges} = this.resources;
    return series.subarray(kind * this.slices, (kind + 1) * this.slices).reduce((sum, value, slice) => {
      const middle = (edges[slice] + edges[slice + 1]) / 2;
      return range[0] <= middle && middle < range[1] ? sum + value : sum;
    }, 0);
  }

  /**
   * @param {import('./figures.js').Figures} figures
   * @param {import('./run.js').Thread[]} threads One of each process.
   */
  spreads(figures, threads) {
    const range = threads.every(({process}) => this.series.has(process + 1)) ? figures.range.used : null;
    const byRank = threads.every(({rank}) => rank !== null);
    /** @type {Map<?number, import('./run.js').Thread[]>} */
    const sharers = new Map();
    for (const thread of threads) {
      const key = thread.rank ?? -1 - thread.process;
      sharers.set(key, [...sharers.get(key) ?? [], thread]);
    }
    const members = [...sharers.values()];
    const rows = this.resources.kinds.map(({label, unit}, kind) => {
      const values = members.map((own) => own.map(({process}) => this.amount(process, kind, range))
          .reduce((a, b) => (kind === 0 ? Math.max(a, b) : a + b)));
      const [least, most, sum] = [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b)), values.reduce((a, b) => a + b)];
      const [thread] = members[values.indexOf(most)];
      const cell = (/** @type {number} */ value, kindOfCell = 'change') => figure(UNIT_TEXTS[unit](value), 0, kindOfCell);
      const name = make('td', {}, kind > 0 ? label : `peak ${label}${range ? ', of the whole run' : ''}`, most > least && ', most in ',
                        most > least && link(thread.rank === null ? `${thread.program}[${thread.pid}]` : `rank ${thread.rank}`,
                                             () => this.session.selectMember(thread, true)));
      if (members.length === 1) return make('tr', {}, cell(sum), name);
      return make('tr', {}, cell(least, 'change wide'), cell(sum / values.length), cell(most), kind > 0 ? cell(sum, 'change wide') : figure('', 0, 'wide'), name);
    });
    /** @type {[string, string][]} */
    const columns = members.length === 1 ? [['Amount', 'figure change']] :
        [['Least', 'figure change wide'], ['Mean', 'figure change'], ['Most', 'figure change'], ['Sum', 'figure change wide']];
    const list = table([...columns, ['Resource', '']], rows, 'resources');
    return card(`Totals of ${byRank ? counted(members.length, 'rank') : counted(members.length, 'process', 'processes')}` +
                `${figures.isSliced && !range ? ', in the whole run' : ''}`,
                this.session.selection.thread !== '' && make('p', {class: 'muted'}, 'These count all threads of those processes.'), list);
  }

  /** @param {import('./figures.js').Figures} figures */
  causes({isWhole}) {
    const {growth, growthInFaults, files} = this.resources;
    const scope = isWhole ? '' : ', in the whole run';
    const marks = (/** @type {CodePlace} */ own) => (own.function !== null && own.function === this.session.pickedFunction ? {class: 'picked'} : undefined);
    const place = (/** @type {CodePlace} */ own) => make(
        'span', {}, own.function !== null && functionLink(this.session, own.function, null, 48), make('span', {class: 'muted'}, ` ${own.place}`));
    return make(
        'div', {class: 'columns'},
        growth.length > 0 && card(`${growthInFaults ? 'What touched new memory' : 'What ran while memory grew'}${scope}`, table(
            [['Share', 'figure'], ['Function', '']],
            growth.map((path) => make('tr', marks(path), figure(percentText(path.share, 1), path.share), make('td', {}, place(path)))))),
        files.length > 0 && card(`Time in I/O calls${scope}`, table(
            [['Time', 'figure'], ['Call', 'figure change'], ['File', '']],
            files.map((file) => make('tr', marks(file), figure(secondsText(file.seconds)), figure(file.call),
                                     make('td', {}, make('code', {}, file.file), ' ', place(file)))), 'files')));
  }
}
