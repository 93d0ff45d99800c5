// Shows every part of the selection, with a way to change it and one to clear it.
import {commandOf} from './command.js';
import {button, byId, copyButton, link, make, present, refill} from './dom.js';
import {escapedPattern, nameOfPattern} from './pattern.js';
import {NO_SELECTION} from './selection.js';
import {counted, fittedName, percentText} from './text.js';
import {TimeStrip} from './time_plot.js';

/** @typedef {keyof typeof NO_SELECTION} SelectionKey */

export class SelectionBar {
  /** @param {import('./session.js').Session} session */
  constructor(session) {
    const {run} = session;
    this.session = session;
    /** @type {Map<SelectionKey, HTMLInputElement>} */
    this.fields = new Map();
    this.metric = make('select', {id: 'metric', autocomplete: 'off'}, ...run.metrics.map(({name}) => make('option', {}, name)));
    this.metric.addEventListener('change', () => session.change({metric: this.metric.value}));
    this.search = make('input', {id: 'search', type: 'search', autocomplete: 'off', spellcheck: 'false',
                                 placeholder: 'Search functions ( / )', 'aria-label': 'Search functions'});
    this.search.addEventListener('input', () => session.change({search: this.search.value}, 'search'));
    this.regex = button('Regex', () => session.change({regex: session.selection.regex ? '' : '1'}), {id: 'regex'});
    this.internals = make('input', {id: 'internals', type: 'checkbox', autocomplete: 'off'});
    this.internals.addEventListener('change', () => session.change({internals: this.internals.checked ? '1' : ''}));
    this.chips = make('div', {id: 'chips', class: 'line wrapping'});
    this.remark = make('p', {id: 'remark', class: 'warning'});
    this.command = make('code', {id: 'command', tabindex: '0'});
    this.caveat = make('p');
    this.strip = run.data.axis && new TimeStrip(session);

    const ranks = new Set(run.threads.map(({rank}) => rank));
    const processes = new Set(run.threads.map(({process}) => process));
    byId('selection').append(make('div', {class: 'line wrapping'}, ...present([
      make('label', {}, 'Metric', this.metric),
      ranks.size > 1 && this.field('rank', 'Ranks', 'all'),
      processes.size > ranks.size && this.field('process', 'Processes', 'all'),
      run.threads.length > processes.size && this.field('thread', 'Threads', 'all'),
      run.end > 0 && this.field('from', 'From', 'start'),
      run.end > 0 && this.field('to', 'To', 'end'),
      make('div', {class: 'line search'}, this.search, this.regex),
      run.tree.hasInternals && make('label', {title: 'The frames inside MPI calls, OpenMP waits and the C library'},
                                    this.internals, 'Library internals'),
    ])), ...present([this.strip?.element]), this.chips, this.remark);
    document.querySelector('footer')?.append(
        make('div', {class: 'line'}, make('span', {class: 'muted wide'}, 'In the terminal'), this.command,
             copyButton(this.command, 'Copy the command')), this.caveat);
    addEventListener('keydown', (event) => {
      if (event.key !== '/' || event.ctrlKey || event.metaKey || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      this.search.select();
      this.search.focus();
    });
  }

  /**
   * @param {SelectionKey} key
   * @param {string} label
   * @param {string} placeholder
   */
  field(key, label, placeholder) {
    const input = make('input', {id: key, type: 'text', autocomplete: 'off', spellcheck: 'false', placeholder});
    input.addEventListener('change', () => this.session.change({[key]: input.value.trim().replace(/\s*([,-])\s*/g, '$1')}));
    this.fields.set(key, input);
    return make('label', {}, label, input);
  }

  show() {
    const {run, selection, figures} = this.session;
    this.metric.selectedIndex = selection.metric === '' ? run.data.metric : run.metricNamed(selection.metric);
    for (const [key, input] of this.fields) input.value = selection[key];
    if (this.search.value !== selection.search) this.search.value = selection.search;
    this.regex.setAttribute('aria-pressed', `${selection.regex !== ''}`);
    this.internals.checked = selection.internals !== '' && selection.view !== '';
    this.internals.disabled = selection.view === '' || selection.view === 'loops';
    const chips = this.makeChips();
    const clearAll = () => this.clear({...NO_SELECTION, view: selection.view, metric: selection.metric});
    refill(this.chips, make('strong', {id: 'total'}, this.totalText()), ...chips, ...this.matches(),
           chips.length > 1 && link('Clear all', clearAll));
    this.remark.textContent = this.remarkText();
    this.remark.hidden = this.remark.textContent === '';
    this.strip?.show();
    const command = commandOf(run, selection, figures?.filter ?? null);
    this.command.textContent = command?.line ?? '';
    this.caveat.textContent = command?.caveat ?? '';
  }

  remarkText() {
    const {run, figures, search} = this.session;
    return [
      run.data.merged !== '' && figures && (!figures.isWhole || search) && 'This page merges its smallest call paths, so for ' +
          'this selection a total may be too low. The command at its foot gives exact figures.',
      figures?.range.isSet && !figures.isSliced &&
          'This page has no time slices, so the time range only zooms the timeline. The figures are of the whole time.',
    ].filter(Boolean).join(' ');
  }

  rangeText() {
    const {run, figures, selection} = this.session;
    if (!figures) return `${selection.from || 'start'} to ${selection.to || 'end'}`;
    const [from, to] = figures.range.used ?? [figures.range.from, figures.range.to];
    return `${Math.max(from, run.start).toFixed(2)} s to ${Math.min(to, run.end).toFixed(2)} s`;
  }

  totalText() {
    const {figures, run} = this.session;
    if (!figures) return 'No figures';
    const {profile, before, metricName, sideNames} = figures;
    if (before) return `${metricName}, ${sideNames.join(' → ')}: ${figures.describe(profile.total, before.total)}`;
    const whole = run.data.options === '' ? 'run' : 'page';
    return `${figures.text(profile.total)} ${metricName}` +
        (figures.isWhole ? '' : `, ${percentText(profile.total, figures.wholeValue())} of the ${whole}`);
  }

  /** @param {Partial<import('./selection.js').Selection>} changes */
  clear(changes) {
    this.session.change(changes);
    // The button that had the keyboard's focus is gone.
    (this.chips.querySelector('button') ?? this.metric).focus();
  }

  makeChips() {
    const {selection, figures} = this.session;
    const {rank, process, thread, againstRank, againstThread, from, to, focus, path, search} = selection;
    const name = nameOfPattern(focus);
    const steps = figures?.filter.names.slice(-2).map((step) => fittedName(step, 28)) ?? [];
    if ((figures?.filter.names.length ?? 0) > 2) steps.unshift('…');
    /** @type {[string, string, Partial<import('./selection.js').Selection>][]} */
    const parts = [
      [rank, `Rank ${rank}`, {rank: ''}],
      [process, `Process ${process}`, {process: ''}],
      [thread, `Thread ${thread}`, {thread: ''}],
      [againstRank + againstThread, `Compared with ${figures?.sideNames[0] ?? (againstRank || againstThread)}`,
       {againstRank: '', againstThread: ''}],
      [from + to, `Time: ${this.rangeText()}`, {from: '', to: ''}],
      [focus, `Focus: ${name === null ? focus.slice(0, 60) : fittedName(name, 48)}`, {focus: '', path: ''}],
      [path, `Path: ${steps.join(' › ')}`, {path: ''}],
      [search.trim(), `Search: ${search.trim().slice(0, 40)}`, {search: ''}],
    ];
    return parts.filter(([value]) => value !== '').map(([, label, changes]) => button(
        label, () => this.clear(changes), {class: 'chip', 'aria-label': `${label}, clear`}));
  }

  /** What the search finds, in every view. */
  matches() {
    const {search, figures, run} = this.session;
    if (!search || !figures) return [];
    const say = (/** @type {string} */ text) => make('span', {id: 'matches', role: 'status'}, text);
    if (search.fault) return [say(search.fault)];
    const [value, before] = [figures.profile.valueIn(search.below), figures.before?.valueIn(search.below) ?? 0];
    if (value + before === 0) return [say('No function in this selection matches.')];
    const totals = [figures.profile.functions().total, figures.before?.functions().total];
    const count = run.names.filter((_, index) => search.found[index] && totals.some((total) => total?.[index])).length;
    const subject = count === 0 ? 'Library internals match' : `${counted(count, 'function')} ${count === 1 ? 'matches' : 'match'}`;
    return [say(`${subject}: ${figures.describe(value, before)}`),
            link('Focus on matches', () => this.clear({focus: this.patternOfSearch(search), path: '', search: ''}))];
  }

  /**
   * --focus minds the case of letters, and the search for a text does not.
   * @param {import('./scope.js').Search} search
   */
  patternOfSearch({text, isPattern, found}) {
    if (isPattern) return text;
    const pattern = escapedPattern(text);
    if (this.session.run.names.every((name, index) => name.includes(text) === (found[index] === 1))) return pattern;
    return pattern.replace(/[a-z]/gi, (letter) => `[${letter.toUpperCase()}${letter.toLowerCase()}]`);
  }
}
