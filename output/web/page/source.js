import {figure, make, table} from './dom.js';

const MOST_FILES = 30;
const LINES_AROUND = 4;

/** Hot source lines in their context, the hottest file first; those without text come last. */
export class SourceView {
  /** @param {import('./model.js').Model} model */
  constructor(model) {
    this.model = model;
    this.parts = [make('div', {class: 'scroller', tabindex: '0'})];
    this.hint = 'Self is a line\u2019s own value; total includes what it calls.';
  }

  refresh() {
    const {model} = this;
    /** @type {Map<string, {self: number, lines: Map<number, import('./model.js').Line>}>} */
    const files = new Map();
    for (const line of model.report.lines) {
      const shown = model.matches ? model.isMatch(line.function) :
                                    line.inclusive[model.metricIndex] >= 0.002 * model.metric.total;
      if (!shown || line.inclusive[model.metricIndex] === 0) continue;
      const file = files.get(line.file) ?? {self: 0, lines: new Map()};
      files.set(line.file, file);
      file.self += line.self[model.metricIndex];
      file.lines.set(line.line, line);
    }
    const readable = new Set(model.report.sources.filter(({text}) => Object.keys(text).length > 0)
        .map(({file}) => file));
    const sections = [...files]
        .sort((a, b) => Number(readable.has(b[0])) - Number(readable.has(a[0])) || b[1].self - a[1].self)
        .slice(0, MOST_FILES)
        .map(([path, {self, lines}]) => this.section(path, self, lines));
    const nothing = model.matches ? 'No sampled line belongs to a function that matches.' :
        'No source lines are known. Compile with -g, or install the libraries\u2019 debug files.';
    this.parts[0].replaceChildren(...(sections.length ? sections : [make('h2', {}, nothing)]));
  }

  /**
   * @param {string} path
   * @param {number} self
   * @param {Map<number, import('./model.js').Line>} lines
   */
  section(path, self, lines) {
    const source = this.model.report.sources.find(({file}) => file === path);
    const text = source?.text ?? {};
    const numbers = new Set(lines.keys());
    for (const hot of lines.keys()) {
      for (let near = hot - LINES_AROUND; near <= hot + LINES_AROUND; near++) {
        if (near in text) numbers.add(near);
      }
    }
    const rows = [...numbers].sort((a, b) => a - b).map((number, index) => {
      const row = this.row(number, lines.get(number), text[number]);
      if (index > 0 && !numbers.has(number - 1)) row.className = 'after-gap';
      return row;
    });
    let remark = `${this.model.percent(self)} self`;
    if (Object.keys(text).length === 0) remark += ', text not found (--source-path)';
    if (source?.changed) remark += ', changed since the run';
    return make(
        'section', {}, make('h2', {}, path, make('span', {class: 'tag'}, remark)),
        table([['Self', 'figure'], ['Total', 'figure'], ['Line', 'figure'], ['', ''],
               ['Function', 'module']], make('tbody', {}, ...rows)));
  }

  /**
   * @param {number} number
   * @param {import('./model.js').Line|undefined} line
   * @param {string|undefined} text
   */
  row(number, line, text) {
    const {model} = this;
    const cell = (/** @type {number[]|undefined} */ values) => {
      const value = values?.[model.metricIndex] ?? 0;
      return figure(value ? model.percent(value) : '', value / model.metric.total);
    };
    const name = line ? model.report.functions[line.function].name : '';
    return make('tr', {}, cell(line?.self), cell(line?.inclusive),
                make('td', {class: 'figure muted'}, `${number}`), make('td', {class: 'code'}, text ?? ''),
                make('td', {class: 'module name', title: name}, name));
  }
}
