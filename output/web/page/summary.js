// The first screen: what the terminal's summary says, with a way from each part to its evidence.
import {activityBar, activityLegend, card, figure, functionLink, link, make, refill, tag, table} from './dom.js';
import {efficiencyCard, idleCard} from './efficiency.js';
import {FindingList} from './findings.js';
import {BottomUp, TopDown} from './outline.js';
import {patternOfName} from './pattern.js';
import {NO_SELECTION} from './selection.js';
import {counted, percentText, secondsText} from './text.js';
import {rangeSelection} from './time_range.js';

/** @typedef {import('./figures.js').Figures} SummaryFigures */

const SUMMARY_ROWS = 10;
const LONGEST_HOT_PATH = 1000;

/** @param {import('./run.js').Run} run */
export function warningsOf({data}) {
  const merged = data.merged && `${data.merged} The functions’ own values and their totals over the whole run are exact.`;
  return [...data.run?.notes ?? data.diff?.notes ?? [], merged].filter(Boolean);
}

export class Summary {
  /** @param {import('./session.js').Session} session */
  constructor(session) {
    const {terminal} = session.run.data;
    this.session = session;
    this.hint = '';
    this.findings = new FindingList(session);
    this.content = make('div');
    this.element = make('div', {class: 'scroller cards', tabindex: '0'}, this.content, terminal && make(
        'details', {}, make('summary', {}, 'The terminal’s summary of the whole run'), make('pre', {}, terminal.join('\n'))));
  }

  /** @param {SummaryFigures} figures */
  show(figures) {
    const warnings = warningsOf(figures.run).map((text) => make('p', {class: 'warning'}, text));
    refill(this.content, warnings.length > 0 && make('div', {id: 'warnings', class: 'card'}, ...warnings),
           ...figures.before ? this.changes(figures) : this.overview(figures));
  }

  /** @param {SummaryFigures} figures */
  overview(figures) {
    const {isWhole} = figures;
    // What follows the selection goes before what does not.
    const findings = this.findings.card(isWhole);
    return [isWhole && findings, this.activities(figures),
            make('div', {class: 'columns'}, this.topFunctions(figures), this.hotPath(figures)), !isWhole && findings,
            this.phases(figures), this.imbalance(figures),
            make('div', {class: 'columns'}, efficiencyCard(this.session, isWhole), idleCard(this.session, isWhole))];
  }

  /** @param {SummaryFigures} figures */
  activities(figures) {
    const {run} = figures;
    const wall = run.metricNamed('REALTIME');
    const {activities, total} = figures.profileOf(wall >= 0 ? wall : figures.metric);
    const title = wall >= 0 ? 'Wall time' : `${figures.metricName} by activity`;
    return card(`${title}${figures.threads.length > 1 ? ', all threads together' : ''}`, activityBar(run, activities, total),
                make('div', {id: 'activities'}, activityLegend(run, activities)));
  }

  /**
   * @param {import('./outline.js').Branch} branch
   * @param {?number} node
   */
  nameCell(branch, node = null) {
    const {run, search} = this.session;
    const name = functionLink(this.session, branch.function, node, 56);
    if (search?.found[branch.function]) name.classList.add('matched');
    const {key} = run.data.activities[run.data.functions[branch.function][2]];
    return make('td', {}, name, key === 'mpi' && tag('with MPI’s internals'), key === 'openmp' && tag('OpenMP waits'),
                branch.wait > 0 && tag(`blocked in ${run.data.texts[branch.wait]}`));
  }

  /** @param {SummaryFigures} figures */
  topFunctions(figures) {
    const {search} = this.session;
    const {total} = figures.profile;
    const rows = new BottomUp(figures).roots()
        .filter((branch) => (search ? search.found[branch.function] : branch.self >= 0.001 * total))
        .sort((a, b) => b.self - a.self || b.total - a.total).slice(0, SUMMARY_ROWS).map((branch) => make(
            'tr', {}, figure(figures.percent(branch.self), branch.self / total), figure(figures.text(branch.self)),
            figure(figures.percent(branch.total), 0, 'wide'), this.nameCell(branch)));
    const list = table([['Self %', 'figure'], ['Self', 'figure'], ['Total %', 'figure wide'], ['Function', '']], rows, 'top-functions');
    return card(`Top functions${search ? ' that match' : ''}, by ${figures.metricName}`, list,
                link('All functions and their callers', () => this.session.change({view: 'bottom-up'})));
  }

  /**
   * The heaviest callee at each step. It lists the ends, and the frames at which most value leaves.
   * @param {SummaryFigures} figures
   */
  hotPath(figures) {
    const outline = new TopDown(figures);
    const {total} = figures.profile;
    const path = outline.roots().slice(0, 1);
    while (path.length > 0 && path.length < LONGEST_HOT_PATH) {
      const [next] = outline.children(path[path.length - 1]);
      if (!next || next.total < 0.05 * total) break;
      path.push(next);
    }
    const interest = path.map((branch, at) => (at === 0 || at === path.length - 1 ? Infinity :
        Math.max(branch.total - path[at + 1].total, path[at - 1].total - branch.total, 0.02 * total)));
    const chosen = [...path.keys()].sort((a, b) => interest[b] - interest[a] || b - a).slice(0, SUMMARY_ROWS).sort((a, b) => a - b);
    const rows = chosen.map((at, place) => {
      const name = this.nameCell(path[at], path[at].nodes[0]);
      const passed = at - (chosen[place - 1] ?? -1) - 1;
      if (passed > 0) name.prepend(make('span', {class: 'muted'}, `(${passed} more) `));
      name.className = 'indented';
      name.style.setProperty('--depth', `${place / 2}`);
      return make('tr', {}, figure(figures.percent(path[at].total), path[at].total / total), figure(figures.text(path[at].total)), name);
    });
    return card(`Hot path, by ${figures.metricName}`, table([['Total %', 'figure'], ['Total', 'figure'], ['Function', '']], rows),
                link('All paths in the flame graph', () => this.session.change({view: 'flame'})));
  }

  /** @param {SummaryFigures} figures */
  imbalance({run, metric, isWhole}) {
    const sentences = run.metrics[metric].imbalance;
    const show = () => this.session.change({...NO_SELECTION, metric: this.session.selection.metric, view: 'ranks'});
    return sentences.length > 0 && card(`Imbalance${isWhole ? '' : ' of the whole run'}`,
                                        make('p', {id: 'imbalance'}, sentences.join(' ')), link('Who works and who waits', show));
  }

  /** @param {SummaryFigures} figures */
  phases({run, metric, isWhole}) {
    const {session} = this;
    const {phases = [], growing = []} = run.data;
    const moment = (/** @type {number} */ seconds) => `${seconds.toFixed(2)} s`;
    const rows = phases.length < 2 ? [] : phases.map(({from, to, parts}) => make(
        'tr', {}, make('td', {}, link(`${moment(from)} to ${moment(to)}`, () => session.change(rangeSelection(run, from, to)))),
        make('td', {}, ...parts.flatMap(({function: index, share}, place) => (index === null ? [] : [
          place > 0 && ', ', functionLink(session, index, null, 36), ` ${percentText(share, 1)}`])))));
    const costs = (growing[metric] ?? []).slice(0, 2).map(({function: index, from, to, firstShare, lastShare}) => index !== null && make(
        'p', {}, functionLink(session, index), ` grows as the run goes on: from ${percentText(firstShare, 1)} of the work after ` +
        `${moment(from)} to ${percentText(lastShare, 1)} before ${moment(to)}. `,
        link('See it over time', () => session.change({focus: patternOfName(run.names[index]), path: '', view: 'timeline'}))));
    return rows.length + costs.length > 0 && card(
        `Phases${isWhole ? '' : ' of the whole run'}`, rows.length > 0 && table([['Time', 'member'], ['What ran', '']], rows, 'phases'), ...costs);
  }

  /** @param {SummaryFigures} figures */
  changes(figures) {
    const {search} = this.session;
    const branches = new BottomUp(figures).roots().filter((branch) => !search || search.found[branch.function]);
    /**
     * @param {string} id
     * @param {string} title
     * @param {(branch: import('./outline.js').Branch) => number[]} valuesOf Before and after.
     * @param {number} noiseBit
     */
    const list = (id, title, valuesOf, noiseBit) => {
      const rows = branches.map((branch) => {
        const [before, after] = valuesOf(branch);
        return {branch, before, after, size: Math.abs(after - before)};
      }).filter(({size}) => size > 0).sort((a, b) => b.size - a.size).slice(0, SUMMARY_ROWS).map(({branch, before, after}) => make(
          'tr', {}, changeCell(figures, before, after, (branch.noise & noiseBit) !== 0), figure(figures.growth(before, after)),
          figure(figures.text(before), 0, 'wide'), figure(figures.text(after), 0, 'wide'), this.nameCell(branch)));
      const changed = table([['Change', 'figure change'], ['%', 'figure'], [figures.sideNames[0], 'figure wide'],
                             [figures.sideNames[1], 'figure wide'], ['Function', '']], rows, id);
      return card(title, rows.length > 0 ? changed : make('p', {}, 'Nothing changed.'));
    };
    return [this.verdict(figures),
            list('own-changes', 'Functions, by the change of their own value', (branch) => [branch.selfBefore, branch.self], 1),
            list('total-changes', 'Functions, with their callees', (branch) => [branch.totalBefore, branch.total], 2)];
  }

  /** @param {SummaryFigures} figures */
  verdict(figures) {
    const {diff} = figures.run.data;
    const [before, after] = [figures.before?.total ?? 0, figures.profile.total];
    const isNoise = figures.knowsNoise && figures.run.nodeNoise[0] !== 0;
    const sides = diff?.sides.map(({directory, runs, workers, elapsed, command}, side) => make(
        'p', {}, `${side === 0 ? 'Before' : 'After'}: ${runs > 1 ? `the mean of ${runs} runs, such as ` : ''}${directory} (${counted(workers, diff.workerNoun)}` +
        `${elapsed > 0 ? `, ${secondsText(elapsed)} elapsed` : ''}): `, make('code', {}, command))) ?? [];
    return card(
        `${figures.metricName}: ${figures.describe(after, before)}${isNoise ? ', within sampling noise' : ''}`, ...sides,
        diff && diff.verdict.length > 0 && make('pre', {id: 'verdict', class: 'card'}, diff.verdict.join('\n')),
        diff?.scaling && make('p', {}, `The ${diff.scaling} scaling is ${percentText(before, after)} efficient. ` +
                                       'Percentages are shares of the second run: the efficiency lost there.'),
        make('p', {class: 'muted'}, noiseHint(figures)),
        link('The changes as a flame graph', () => this.session.change({view: 'flame'})));
  }
}

/** @param {SummaryFigures} figures */
function noiseHint({knowsNoise, run}) {
  if (knowsNoise) return '~ marks a change that sampling alone could explain.';
  return run.data.diff ? 'Under a focus, only the command at the foot tells changes from sampling noise.' :
      'Each side is the sum over its threads. A difference of a few samples may be noise.';
}

/**
 * @param {SummaryFigures} figures
 * @param {number} before
 * @param {number} after
 * @param {boolean} isNoise
 */
export function changeCell(figures, before, after, isNoise) {
  if (before === after) return figure('');
  const kind = isNoise ? 'muted' : after > before ? 'more' : 'less';
  return figure(`${isNoise ? '~ ' : ''}${figures.signedText(after - before)}`, 0, `change ${kind}`);
}
