import {Details} from './details.js';
import {button, byId, emptyNote, make, runKey, tag} from './dom.js';
import {FlameGraph} from './flame.js';
import {LoopView} from './loops.js';
import {MemberChart} from './members.js';
import {ResourceView} from './resources.js';
import {Run, remembered} from './run.js';
import {NO_SELECTION} from './selection.js';
import {SelectionBar} from './selection_bar.js';
import {Session} from './session.js';
import {SourceView} from './source.js';
import {Summary, warningsOf} from './summary.js';
import {counted, percentText, secondsText} from './text.js';
import {Timeline} from './timeline.js';
import {TreeTable} from './tree_table.js';

/** @typedef {{id: string, label: string, create: () => import('./session.js').View}} Tab */

/** @param {Run} run */
function showHeader({data: {run: facts, diff, options}}) {
  const title = facts?.command ?? diff?.sides.map(({directory}) => directory).join(' → ') ?? '';
  const sampling = facts?.sampling;
  const broken = sampling ? sampling.samples - sampling.stacks.whole : 0;
  document.title = `${title} – hpcsample`;
  byId('title').textContent = byId('title').title = title || 'hpcsample report';
  byId('facts').textContent = [
    options && `Only ${options}`,
    diff?.sides[1].command,
    facts?.ranks && counted(facts.ranks, 'rank'),
    facts && counted(facts.threads, 'thread'),
    facts && facts.hosts.length > 1 && counted(facts.hosts.length, 'host'),
    facts?.elapsed_seconds && `${secondsText(facts.elapsed_seconds)} elapsed`,
    sampling && `${counted(sampling.samples, 'sample')}${sampling.samples < 50 ? ' (too few for small shares to mean much)' : ''}`,
    // Never rounds a fault away.
    sampling?.samples && `${broken === 0 ? '100%' : percentText(Math.min(1 - broken / sampling.samples, 0.999), 1)} whole stacks`,
    sampling?.held_share && `threads held ${(100 * sampling.held_share).toFixed(2)}% of the time`,
  ].filter(Boolean).join(' · ');
}

/**
 * @param {Session} session
 * @returns {Tab[]}
 */
function tabsOf(session) {
  const tabs = [
    {id: '', label: 'Summary', create: () => new Summary(session)},
    {id: 'flame', label: 'Flame graph', create: () => new FlameGraph(session)},
    {id: 'top-down', label: 'Top-down', create: () => new TreeTable(session, true)},
    {id: 'bottom-up', label: 'Bottom-up', create: () => new TreeTable(session, false)},
  ];
  const {resources, loops} = session.run.data;
  return !resources || !loops ? tabs : [
    ...tabs,
    {id: 'source', label: 'Source', create: () => new SourceView(session)},
    {id: 'loops', label: 'Loops', create: () => new LoopView(session, loops)},
    {id: 'ranks', label: 'Ranks and threads', create: () => new MemberChart(session)},
    {id: 'timeline', label: 'Timeline', create: () => new Timeline(session)},
    {id: 'resources', label: 'Resources', create: () => new ResourceView(session, resources)},
  ];
}

/** One view at a time. Each is made when it is first shown, and keeps its place when it is left. */
class Workspace {
  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.bar = new SelectionBar(session);
    this.details = new Details(session);
    this.tabs = tabsOf(session);
    /** @type {Map<Tab, import('./session.js').View>} */
    this.views = new Map();
    /** @type {Map<Element, number>} */
    this.scrolled = new Map();
    this.buttons = this.tabs.map(({id, label}) => button(label, () => session.change({view: id}), {role: 'tab', id: `tab-${id}`}));
    const warnings = warningsOf(session.run).length;
    if (warnings > 0) this.buttons[0].append(tag(counted(warnings, 'note')));
    byId('tabs').append(...this.buttons);
    const step = (/** @type {number} */ places) => {
      const next = (this.current() + places + this.tabs.length) % this.tabs.length;
      session.change({view: this.tabs[next].id}, 'tab');
      this.buttons[next].focus();
    };
    byId('tabs').addEventListener('keydown', (event) => runKey(event, {ArrowLeft: () => step(-1), ArrowRight: () => step(1)}));
  }

  current() { return Math.max(this.tabs.findIndex(({id}) => id === this.session.selection.view), 0); }

  /** Says why there is nothing to show, if that is so. */
  obstacle() {
    const {figures, problem, selection} = this.session;
    const clear = button('Clear the selection', () => this.session.change({...NO_SELECTION, view: selection.view}));
    if (!figures) return emptyNote('This page has no figures for this selection.', `${problem} `, clear);
    if (!figures.isEmpty || (figures.isWhole && selection.view === '')) return null;
    return emptyNote(`No ${figures.metricName} was measured${figures.isWhole ? '' : ' in this selection'}.`,
                     figures.isWhole ? 'Choose another metric.' : clear);
  }

  show() {
    const {figures} = this.session;
    const [panel, current] = [byId('panel'), this.current()];
    const hadFocus = document.activeElement !== document.body;
    this.buttons.forEach((element, index) => {
      element.setAttribute('aria-selected', `${index === current}`);
      element.tabIndex = index === current ? 0 : -1;
    });
    panel.setAttribute('aria-labelledby', this.buttons[current].id);
    byId('tip').hidden = true;
    this.bar.show();
    const obstacle = this.obstacle();
    const view = obstacle ? null : remembered(this.views, this.tabs[current], this.tabs[current].create);
    this.details.show(view?.hint ?? '');
    const element = view?.element ?? make('div', {class: 'scroller', tabindex: '0'}, obstacle);
    const arrives = panel.firstChild !== element;
    if (arrives) {
      for (const scroller of panel.querySelectorAll('.scroller')) this.scrolled.set(scroller, scroller.scrollTop);
      panel.replaceChildren(element);
      for (const scroller of panel.querySelectorAll('.scroller')) scroller.scrollTop = this.scrolled.get(scroller) ?? 0;
    }
    if (figures) view?.show(figures);
    // The control that had the keyboard's focus may be gone.
    if (hadFocus && document.activeElement === document.body) this.buttons[current].focus({preventScroll: true});
  }
}

/** @param {boolean} dark */
function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? 'dark' : 'light';
  byId('theme').textContent = dark ? 'Light' : 'Dark';
}

function startPage() {
  const session = new Session(new Run(JSON.parse(byId('data').textContent ?? '')));
  const workspace = new Workspace(session);
  session.onChange = () => workspace.show();
  setTheme(matchMedia('(prefers-color-scheme: dark)').matches);
  showHeader(session.run);
  byId('theme').addEventListener('click', () => {
    setTheme(document.documentElement.dataset.theme !== 'dark');
    session.refresh();
  });
  addEventListener('resize', () => session.refresh());
  session.refresh();
}

startPage();
