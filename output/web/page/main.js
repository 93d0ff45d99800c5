import {ACTIVITIES, activityBar, button, byId, legend, make, showStatus} from './dom.js';
import {FlameGraph} from './flame.js';
import {MemberChart} from './members.js';
import {Model, countText, percentText, secondsText} from './model.js';
import {SourceView} from './source.js';
import {Timeline} from './timeline.js';
import {TreeTable} from './tree_table.js';

/**
 * @param {number} number
 * @param {string} noun
 */
function counted(number, noun) { return `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`; }

/** @param {import('./model.js').Report} report */
function showRun({run, metrics}) {
  const {sampling} = run;
  document.title = `${run.command} \u2013 hpcsample`;
  byId('command').textContent = byId('command').title = run.command;
  byId('facts').textContent = [
    run.selection,
    run.ranks > 0 && counted(run.ranks, 'rank'),
    counted(run.threads, 'thread'),
    run.hosts.length > 1 && counted(run.hosts.length, 'host'),
    run.elapsed_seconds > 0 && `${secondsText(run.elapsed_seconds)} elapsed`,
    ...metrics.map(({name, unit, total}) => `${(unit === 'seconds' ? secondsText : countText)(total)} ${name}`),
    sampling && counted(sampling.samples, 'sample'),
    sampling?.samples && `${percentText(sampling.stacks.whole, sampling.samples)} whole stacks`,
    sampling && `threads held ${percentText(sampling.held_seconds, sampling.covered_seconds)} of the time`,
  ].filter(Boolean).join(' \u00b7 ');
  byId('notes').replaceChildren(...run.notes.map((note) => make('p', {}, note)));
}

/** @param {import('./model.js').Metric} metric */
function showMetric({activities, total, findings}) {
  const keys = Object.keys(ACTIVITIES).filter((key) => activities[key] >= 0.0005 * total);
  byId('activities').replaceChildren(activityBar(activities, total), legend(keys.map(
      (key) => [`var(--${key})`, `${ACTIVITIES[key]} ${percentText(activities[key], total)}`])));
  byId('findings').textContent = findings.join(' ');
}

/** One view at a time, each made when it is first shown. */
class Tabs {
  /** @param {[string, () => import('./dom.js').View][]} entries */
  constructor(entries) {
    this.entries = entries;
    this.current = 0;
    /** @type {import('./dom.js').View[]} */
    this.views = [];
    this.buttons = entries.map(([label], index) => button(label, () => this.select(index)));
    for (const element of this.buttons) element.setAttribute('role', 'tab');
    byId('tabs').append(...this.buttons);
    byId('tabs').addEventListener('keydown', ({key}) => {
      if (key !== 'ArrowLeft' && key !== 'ArrowRight') return;
      this.select((this.current + (key === 'ArrowRight' ? 1 : entries.length - 1)) % entries.length);
      this.buttons[this.current].focus();
    });
    this.select(0);
  }

  /** @param {number} index */
  select(index) {
    this.current = index;
    this.buttons.forEach((element, own) => {
      element.ariaSelected = `${own === index}`;
      element.tabIndex = own === index ? 0 : -1;
    });
    this.views[index] ??= this.entries[index][1]();
    byId('panel').ariaLabel = this.entries[index][0];
    byId('panel').replaceChildren(...this.views[index].parts);
    showStatus('', this.views[index].hint);
    this.refresh();
  }

  refresh() { this.views[this.current].refresh(); }
}

/** @param {boolean} dark */
function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? 'dark' : 'light';
  byId('theme').textContent = dark ? 'Light' : 'Dark';
}

/**
 * @param {Model} model
 * @param {Tabs} tabs
 */
function connectControls(model, tabs) {
  const metric = /** @type {HTMLSelectElement} */ (byId('metric'));
  metric.append(...model.report.metrics.map(({name}) => make('option', {}, name)));
  metric.selectedIndex = model.metricIndex;
  metric.addEventListener('change', () => {
    model.setMetric(metric.selectedIndex);
    showMetric(model.metric);
    tabs.refresh();
  });
  const search = /** @type {HTMLInputElement} */ (byId('search'));
  search.addEventListener('input', () => {
    model.setSearch(search.value);
    tabs.refresh();
  });
  addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.target === search) return;
    event.preventDefault();
    search.focus();
  });
  byId('theme').addEventListener('click', () => {
    setTheme(document.documentElement.dataset.theme !== 'dark');
    tabs.refresh();
  });
  addEventListener('resize', () => tabs.refresh());
}

function start() {
  const model = new Model(JSON.parse(byId('data').textContent ?? ''));
  setTheme(matchMedia('(prefers-color-scheme: dark)').matches);
  showRun(model.report);
  showMetric(model.metric);
  /** @type {[string, () => import('./dom.js').View][]} */
  const entries = [
    ['Flame graph', () => new FlameGraph(model)],
    ['Top-down', () => new TreeTable(model, true)],
    ['Bottom-up', () => new TreeTable(model, false)],
    ['Source', () => new SourceView(model)],
    ['Ranks and threads', () => new MemberChart(model)],
  ];
  if (model.report.timeline.length > 0) entries.push(['Timeline', () => new Timeline(model)]);
  connectControls(model, new Tabs(entries));
}

start();
