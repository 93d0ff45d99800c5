import {button, emptyNote, figure, functionLink, make, refill, table, tag} from './dom.js';
import {remembered} from './run.js';
import {NO_DETAILS} from './selection.js';
import {counted, fittedName} from './text.js';

/** @typedef {{file: number, line: number, function: number, self: number, total: number}} SourceLine */

const FIRST_HOT_LINES = 60;
const LINES_AROUND = 2;

/** Hot source lines in their context, the hottest file first. */
export class SourceView {
  /** @param {import('./session.js').Session} session */
  constructor(session) {
    const {tree, data} = session.run;
    this.session = session;
    this.hint = '';
    this.element = make('div', {class: 'scroller cards', tabindex: '0'});
    this.most = FIRST_HOT_LINES;
    this.sources = new Map(data.sources?.map((source) => [source.file, source]));
    /** @type {number[]} For each distinct line, a node that is there. */
    this.examples = [];
    /** By node: an index into `examples`, or -1. */
    this.groups = new Int32Array(tree.size).fill(-1);
    /** @type {Map<number, number>[]} By file and line. */
    const known = data.texts.map(() => new Map());
    for (let node = 1; node < tree.size; node++) {
      if (tree.lines[node] === 0) continue;
      const inFile = known[tree.files[node]];
      if (!inFile.has(tree.lines[node])) inFile.set(tree.lines[node], this.examples.push(node) - 1);
      this.groups[node] = inFile.get(tree.lines[node]) ?? -1;
    }
    /** @type {Map<boolean, Uint8Array>} */
    this.outermost = new Map();
  }

  /** @param {import('./figures.js').Figures} figures */
  linesOf({run: {tree}, profile, folded}) {
    const {search, pickedFunction} = this.session;
    const {self, total} = profile.sums(
        this.groups, this.examples.length, remembered(this.outermost, folded, () => tree.outermost(this.groups, folded)));
    // Several functions may share a line, as the instances of a template do.
    const wanted = new Int32Array(this.examples.length).fill(-1);
    for (let node = 1; node < tree.size; node++) {
      const index = tree.functions[node];
      if (this.groups[node] < 0 || profile.totals[node] === 0 || wanted[this.groups[node]] >= 0) continue;
      if (pickedFunction === null ? !search || search.found[index] : index === pickedFunction) wanted[this.groups[node]] = index;
    }
    /** @type {SourceLine[]} */
    const lines = [];
    this.examples.forEach((node, group) => {
      if (wanted[group] < 0 || total[group] === 0) return;
      lines.push({file: tree.files[node], line: tree.lines[node], function: wanted[group], self: self[group], total: total[group]});
    });
    return {lines: lines.sort((a, b) => b.self + b.total / 8 - a.self - a.total / 8), withLines: self.reduce((a, b) => a + b, 0)};
  }

  /** @param {import('./figures.js').Figures} figures */
  show(figures) {
    const {session} = this;
    const {run, pickedFunction, search} = session;
    const {lines, withLines} = this.linesOf(figures);
    const name = pickedFunction === null ? '' : fittedName(run.names[pickedFunction], 60);
    const showAll = name && button('Show all functions', () => session.change(NO_DETAILS));
    const remedy = 'Compile with -g, or install the libraries’ debug files, and measure again. ';
    if (lines.length === 0) {
      const subject = name ? ` for ${name} in this selection` : search ? ' for the functions that match' : '';
      refill(this.element, emptyNote(`No source lines are known${subject}.`, remedy, showAll));
      return;
    }
    /** @type {Map<number, SourceLine[]>} */
    const files = new Map();
    for (const line of lines.slice(0, this.most)) remembered(files, line.file, () => []).push(line);
    const without = figures.profile.total - withLines;
    refill(this.element,
           name && make('p', {class: 'line wrapping'}, make('span', {}, 'The lines of ', make('code', {}, name)), showAll),
           figures.before && make('p', {class: 'muted'}, `These are the lines of ${figures.sideNames[1]} alone.`),
           !name && without > 0.05 * figures.profile.total &&
               make('p', {class: 'warning'}, `${figures.percent(without)} is in code without line information. ${remedy}`),
           ...[...files].map(([file, own]) => this.section(figures, run.data.texts[file], own)),
           lines.length > this.most && button(`Show more of ${counted(lines.length - this.most, 'colder line')}`, () => {
             this.most += 200;
             this.show(figures);
           }));
  }

  /**
   * @param {import('./figures.js').Figures} figures
   * @param {string} path
   * @param {SourceLine[]} lines
   */
  section(figures, path, lines) {
    const source = this.sources.get(path);
    const text = source?.text ?? {};
    const hot = new Map(lines.map((line) => [line.line, line]));
    const numbers = new Set(hot.keys());
    const around = this.session.pickedFunction === null ? LINES_AROUND : 2 * LINES_AROUND;
    for (const line of hot.keys()) {
      for (let near = line - around; near <= line + around; near++) {
        if (near in text) numbers.add(near);
      }
    }
    const share = (value = 0) => figure(value > 0 && figures.percent(value), value / figures.profile.total);
    const rows = [...numbers].sort((a, b) => a - b).map((number, place) => {
      const line = hot.get(number);
      return make('tr', place > 0 && !numbers.has(number - 1) ? {class: 'after-gap'} : {}, share(line?.self), share(line?.total),
                  figure(`${number}`, 0, 'muted'), make('td', {class: 'source'}, text[number]),
                  make('td', {class: 'member'}, line && functionLink(this.session, line.function, null, 21)));
    });
    const lacksText = lines.some(({line}) => !(line in text));
    const why = source && Object.keys(text).length === 0 ?
        'This file was not found when the page was made. Add --source-path DIR to say where it is.' :
        'The page holds the text of the run’s hottest lines only. The command at its foot shows the others.';
    return make(
        'section', {class: 'card listing'}, make('h2', {}, path, source?.changed && tag('changed since the run')),
        lacksText && make('p', {class: 'muted'}, why),
        table([['Self %', 'figure'], ['Total %', 'figure'], ['Line', 'figure'], ['Source', ''], ['Function', 'member']], rows));
  }
}
