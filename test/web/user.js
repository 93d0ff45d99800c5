// What a user can do with a page: real clicks and keys, reading, and running its command.
import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {readFileSync} from 'node:fs';
import {dirname} from 'node:path';
import {pathToFileURL} from 'node:url';

const AXE = readFileSync(new URL('node_modules/axe-core/axe.min.js', import.meta.url), 'utf8');
const FRAME_HEIGHT = 21;
const terminalOutputs = new Map();

export class User {
  constructor(page) {
    this.page = page;
    /** Errors, dialogs and requests: a page must cause none. */
    this.faults = [];
    page.setDefaultTimeout(120_000);
    page.on('pageerror', (error) => this.faults.push(error.message));
    page.on('dialog', (dialog) => this.faults.push(dialog.message()) && dialog.dismiss());
    page.on('request', (request) => !/^(file|about|data):/.test(request.url()) && this.faults.push(request.url()));
  }

  async open(name, address = '') {
    const url = pathToFileURL(`${process.env.PAGES}/${name}.html`).href;
    if (this.page.url().startsWith(url)) await this.page.goto('about:blank');
    await this.page.goto(url + address);
  }

  resize(width, height) { return this.page.setViewport({width, height}); }
  text(selector) { return this.page.$eval(selector, (element) => element.textContent); }
  texts(selector) { return this.page.$$eval(selector, (elements) => elements.map((element) => element.textContent)); }
  value(selector) { return this.page.$eval(selector, (element) => element.value); }
  fact(name) { return this.text(`[data-fact="${name}"]`); }

  /** Each row's cells that are not empty, joined by |. */
  rows(selector = '#panel') {
    return this.page.$$eval(`${selector} tbody tr`, (rows) => rows.map(
        (row) => [...row.cells].map((cell) => cell.textContent).filter(Boolean).join('|')));
  }

  /** Where the first of these elements is whose name starts so, once it is in sight. */
  async find(selector, name = '') {
    const box = await this.page.evaluate((among, start) => {
      const element = [...document.querySelectorAll(among)].find(
          (each) => (each.getAttribute('aria-label') ?? each.textContent).startsWith(start));
      element?.scrollIntoView({block: 'nearest'});
      return element?.getBoundingClientRect().toJSON();
    }, selector, name);
    assert(box?.width > 0, `there is no ${selector} named "${name}"`);
    return box;
  }

  async click(name, selector = 'button', count = 1) {
    const {x, y, width, height} = await this.find(selector, name);
    await this.page.mouse.click(x + Math.min(width / 2, 30), y + height / 2, {count});
  }

  tab(name) { return this.click(name, '[role="tab"]'); }

  /** `share` is of the graph's width. */
  async clickFrame(row, share, count = 1) {
    const {x, y, width} = await this.find('#flame');
    await this.page.mouse.click(x + share * width, y + (row + 0.5) * FRAME_HEIGHT, {count});
  }

  /** The shares are of the canvas's width. */
  async drag(selector, from, to) {
    const {x, y, width, height} = await this.find(selector);
    await this.page.mouse.move(x + from * width, y + height / 2);
    await this.page.mouse.down();
    await this.page.mouse.move(x + to * width, y + height / 2, {steps: 2});
    await this.page.mouse.up();
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Replaces a field's text. */
  async fill(selector, text) {
    await this.page.$eval(selector, (field) => { field.focus(); field.select(); });
    await this.page.keyboard.type(text);
    await this.press('Enter');
  }

  /** Goes back or forward, and waits until the page says this. */
  async travel(steps, selector, text) {
    await this.page.evaluate((count) => history.go(count), steps);
    await this.page.waitForFunction((where, what) => document.querySelector(where)?.textContent === what, {polling: 20}, selector, text);
  }

  /** What the command at the page's foot prints, with single spaces. */
  async terminal() {
    const command = await this.text('#command');
    if (!terminalOutputs.has(command)) {
      const env = {PATH: `${dirname(process.env.HPCSAMPLE)}:${process.env.PATH}`, COLUMNS: '500'};
      terminalOutputs.set(command, execFileSync('sh', ['-c', command], {env, encoding: 'utf8'}));
    }
    return terminalOutputs.get(command).replace(/ +/g, ' ').replaceAll(' us ', ' µs ');
  }

  /** The first rows of the bottom-up table and the total have to be the terminal's. */
  async checkAgainstTerminal() {
    const printed = await this.terminal();
    const rows = await this.page.$$eval('tbody tr[aria-level="1"]', (all) => all.slice(0, 5).map(
        (row) => [...[...row.cells].slice(0, 4).map((cell) => cell.textContent || '-'), row.querySelector('.code').textContent]));
    assert(rows.length > 0);
    for (const cells of rows.filter((row) => parseFloat(row[2]) >= 0.6)) {
      assert(printed.includes(` ${cells.join(' ')}`), `"${cells.join(' ')}" is not in\n${printed}`);
    }
    const [total] = (await this.text('#total')).split(',');
    assert(printed.includes(` ${total}`), `"${total}" is not in\n${printed}`);
  }

  /** The warnings and the findings have to be the terminal's, in its words. */
  async checkSummaryAgainstTerminal() {
    const printed = (await this.terminal()).replace(/\s+/g, ' ');
    const sentences = await this.texts('#warnings p, #findings > div .finding :is(h3, p)');
    assert.equal(sentences.filter((text) => /^\d\. /.test(text)).length, printed.match(/ \d\. [A-Z]/g).length);
    for (const text of sentences) assert(printed.includes(text.replaceAll(' us ', ' µs ')), `"${text}" is not in\n${printed}`);
  }

  /** Follows the finding with this title. */
  async showEvidence(title) {
    const place = (await this.texts('.finding h3')).findIndex((headline) => headline.includes(title));
    await this.click(`Show the evidence for finding ${place + 1}`);
  }

  async checkAccessibility() {
    if (await this.page.evaluate(() => !('axe' in window))) await this.page.evaluate(AXE);
    const faults = await this.page.evaluate(async () => (await axe.run({resultTypes: ['violations']})).violations.map(
        ({id, nodes}) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`));
    assert.deepEqual(faults, []);
    assert(await this.page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), 'it scrolls sideways');
  }
}
