// How well the run uses its ranks and threads. The figures come as in the JSON report.
import {card, figure, functionLink, link, make, table, tag} from './dom.js';
import {NO_SELECTION} from './selection.js';
import {percentText, secondsText} from './text.js';

/**
 * @typedef {{parallel: number, load_balance: number, communication: number}} Efficiency
 * @typedef {{name: string, idle: number}} IdleCause
 * @typedef {{efficiency?: {seconds: number, total?: Efficiency, mpi?: Efficiency, openmp?: Efficiency},
 *            idle?: {thread_seconds: number, during_mpi: number, serial: IdleCause[], regions: IdleCause[]}}} ParallelUse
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
      table([['Level', ''], ['Parallel', 'figure member'], ['Load balance', 'figure member'], ['Communication', 'figure member']], rows, 'efficiency'));
}

/**
 * @param {import('./session.js').Session} session
 * @param {boolean} isWhole
 */
export function idleCard(session, isWhole) {
  const {run} = session;
  const idle = run.data.parallel?.idle;
  if (!idle) return null;
  const causes = [...idle.serial.map((cause) => ({...cause, mark: 'serial'})), ...idle.regions.map((cause) => ({...cause, mark: ''})),
                  {name: '(MPI calls outside regions)', idle: idle.during_mpi, mark: ''}];
  const rows = causes.filter((cause) => cause.idle > 0.02 * idle.thread_seconds).sort((a, b) => b.idle - a.idle).slice(0, 3).map((cause) => {
    const index = run.names.indexOf(cause.name);
    return make('tr', {}, figure(percentText(cause.idle, idle.thread_seconds), cause.idle / idle.thread_seconds), figure(secondsText(cause.idle)),
                make('td', {}, index < 0 ? cause.name : functionLink(session, index, null, 56), cause.mark && tag(cause.mark)));
  });
  return rows.length > 0 && card(
      `What keeps OpenMP threads idle${isWhole ? '' : ', in the whole run'}`,
      table([['Idle %', 'figure'], ['Idle', 'figure'], ['Code', '']], rows, 'idle'),
      run.metricNamed('OMP_IDLE') >= 0 &&
          link('The call paths of the idle time', () => session.change({...NO_SELECTION, metric: 'OMP_IDLE', view: 'flame'})));
}
