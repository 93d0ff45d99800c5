// How well the run uses its ranks and threads. The figures come as in the JSON report.
import {card, figure, link, make, table} from './dom.js';
import {NO_SELECTION} from './selection.js';
import {percentText, secondsText} from './text.js';

/**
 * @typedef {{parallel: number, load_balance: number, communication: number}} Efficiency
 * @typedef {{efficiency?: {seconds: number, total?: Efficiency, mpi?: Efficiency, openmp?: Efficiency}}} ParallelUse
 */

/**
 * @param {import('./session.js').Session} session
 * @param {boolean} isWhole
 */
export function efficiencyCard(session, isWhole) {
  const efficiency = session.run.data.parallel?.efficiency;
  if (!efficiency) return null;
  const {seconds, total, mpi, openmp} = efficiency;
  /** @type {[string, Efficiency|undefined][]} */
  const levels = [['MPI and OpenMP', mpi && openmp && total], ['MPI', mpi], ['OpenMP', openmp]];
  const rows = levels.flatMap(([name, own]) => (own ? make('tr', {}, make('td', {}, name), ...[own.parallel, own.load_balance, own.communication].map(
      (share) => figure(percentText(share, 1), 0, 'member'))) : []));
  return rows.length > 0 && card(
      `Efficiency (POP)${isWhole ? '' : ' of the whole run'}, over ${secondsText(seconds)}`,
      table([['Level', ''], ['Parallel', 'figure member'], ['Load balance', 'figure member'], ['Communication', 'figure member']], rows, 'efficiency'),
      session.run.metricNamed('OMP_IDLE') >= 0 &&
          link('What keeps OpenMP threads idle', () => session.change({...NO_SELECTION, metric: 'OMP_IDLE', view: 'flame'})));
}
