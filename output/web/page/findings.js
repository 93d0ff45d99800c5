// What to change. Each finding leads to the view that holds its evidence.
import {selectionOfOptions} from './command.js';
import {button, card, functionLink, link, make} from './dom.js';
import {NO_SELECTION} from './selection.js';

/**
 * @typedef {object} Finding
 * @property {string} kind
 * @property {boolean} first Whether it is among those that a report opens with.
 * @property {string} headline
 * @property {number} share Of the elapsed time that a fix could save; 0 for a risk.
 * @property {?number} function
 * @property {string} file
 * @property {number} line 0 if unknown.
 * @property {string} who
 * @property {string} evidence
 * @property {string} advice
 * @property {string[]} options Those with which the terminal shows the evidence.
 */

/**
 * @param {import('./session.js').Session} session
 * @param {Finding} finding
 * @param {number} place
 */
function findingBox(session, {kind, headline, share, function: index, file, line, who, evidence, advice, options}, place) {
  const where = line > 0 && `${file.slice(file.lastIndexOf('/') + 1)}:${line}`;
  // The time for which threads are blocked is not CPU time.
  const blocks = (kind.endsWith('_io') || kind === 'lock_contention') && session.run.metricNamed('REALTIME') >= 0;
  const picked = {function: `${index ?? ''}`, ...blocks ? {metric: 'REALTIME'} : {}};
  const source = where && index !== null ?
      link(where, () => session.change({...NO_SELECTION, ...picked, view: 'source'}), {class: 'link code', title: file}) : where;
  const hasPlace = source || index !== null;
  const box = make(
      'section', {class: 'finding'},
      make('div', {class: 'line wrapping'}, make('h3', {}, `${place + 1}. ${headline}`),
           button('Show the evidence', () => session.change({...selectionOfOptions(options), ...picked}),
                  {'aria-label': `Show the evidence for finding ${place + 1}`})),
      make('p', {class: 'place'}, source, source && index !== null && ' in ', index !== null && functionLink(session, index),
           hasPlace && who && ', ', who),
      make('p', {class: 'evidence'}, evidence), make('p', {class: 'advice'}, advice));
  box.style.setProperty('--share', `${Math.min(100 * share, 100)}%`);
  return box;
}

export class FindingList {
  /** @param {import('./session.js').Session} session */
  constructor(session) {
    const findings = session.run.data.findings ?? [];
    const boxes = findings.map((finding, place) => findingBox(session, finding, place));
    const shown = findings.filter(({first}) => first).length;
    const others = findings.length - shown - 1;
    this.isEmpty = findings.length === 0;
    this.list = make(
        'div', {id: 'findings'}, make('div', {class: 'columns'}, ...boxes.slice(0, shown)),
        others >= 0 && make('details', {}, make('summary', {}, `Also: ${findings[shown].headline}${others > 0 ? `, and ${others} more` : ''}`),
                            make('div', {class: 'columns'}, ...boxes.slice(shown))));
  }

  /** @param {boolean} isWhole */
  card(isWhole) {
    return !this.isEmpty && card(`Findings${isWhole ? '' : ' of the whole run'}, by the elapsed time that a fix could save`, this.list);
  }
}
