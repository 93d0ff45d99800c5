// Whole investigations on the pages that test/e2e/report/page_test.cpp leaves in $PAGES: from a
// user's question, by clicks and keys, to a figure that the terminal gives too.
import assert from 'node:assert/strict';
import {after, before, describe, test} from 'node:test';
import {BROWSER_NAMES, launch} from './browser.js';
import {User} from './user.js';

/** @type {[string, (user: User) => Promise<void>][]} */
const investigations = [];
const investigate = (question, steps) => investigations.push([question, steps]);
const includes = (whole, part) => assert(whole.includes(part), `"${part}" is not in\n${whole}`);
const focused = (user) => user.page.evaluate(() => document.activeElement.id || document.activeElement.textContent);

investigate('which rank is slow, and on which line?', async (user) => {
  await user.open('job');
  assert.deepEqual((await user.rows('#top-functions')).slice(0, 2),
                   ['50.0%|4.00 s|50.0%|kernel', '37.5%|3.00 s|37.5%|PMPI_Waitwith MPI’s internals']);
  const summary = await user.terminal();
  includes(summary, '37.5% 3.00 s 37.5% 3.00 s PMPI_Wait');
  await user.checkSummaryAgainstTerminal();
  for (const share of await user.texts('#activities .legend > span')) includes(summary, share);
  includes(await user.text('#imbalance'), 'The slowest is rank 0');

  await user.click('app.c:3');
  includes(await user.rows(), '50.0%|50.0%|3|sum += a[i] < b[i];|kernel');
  await user.travel(-1, '#findings h3', '1. One rank has more work than the others: up to 1.50 s (30.0%)');
  includes(await user.text('.evidence'), 'works for 5.00 s of wall time');
  await user.click('Show the evidence for finding 1');
  assert.match((await user.rows('#members'))[0], /^rank 0\|5\.00 s/);
  await user.page.select('#metric', 'CPUTIME');
  assert.deepEqual(await user.rows('#members'), ['rank 0|4.00 s|0|Call pathsCompare', 'rank 1|1.00 s|3.00 s|Call pathsCompare']);
  await user.click('Call paths of rank 0');
  await user.clickFrame(2, 0.1);
  assert.equal(await user.text('#name'), 'kernel');
  assert.equal(await user.fact('This path'), '3.20 s (80.0%)');
  includes(await user.terminal(), '80.0% 3.20 s 80.0% kernel');
  await user.click('Source lines');
  includes(await user.rows(), '80.0%|80.0%|3|sum += a[i] < b[i];|kernel');
  includes(await user.terminal(), '80.0% 3.20 s 80.0% app.c:3');
});

investigate('what should change in two real programs, and what is the evidence?', async (user) => {
  await user.open('scalar_loop');
  await user.checkSummaryAgainstTerminal();
  await user.showEvidence('A scalar loop strides through memory');
  const [inner] = (await user.rows()).filter((row) => row.includes('stride 8,192 B'));
  includes(await user.terminal(), ` ${inner.split('|').slice(0, 3).join(' ')} `);
  assert.equal(await user.text('#name'), 'sweep_columns');

  await user.open('small_io');
  await user.checkSummaryAgainstTerminal();
  await user.showEvidence('Many small writes');
  const [time, call, file] = await user.texts('#files .picked td');
  assert.match(file, /planted\.out put/);
  includes(await user.terminal(), ` ${time} ${call} `);
});

investigate('how does rank 1 differ from rank 0?', async (user) => {
  await user.open('job', '#view=ranks');
  await user.click('Compare rank 1 with rank 0');
  await user.clickFrame(1, 0.9);
  assert.equal(await user.fact('Total'), '0 → 3.00 s, +3.00 s (new)');
  await user.tab('Bottom-up');
  includes(await user.rows(), '-2.40 s|3.20 s|800 ms|-2.40 s|kernel|app');
  assert.match(await user.terminal(), /--rank 0.* 3\.20 s kernel.*--rank 1.* 800 ms kernel/s);
  await user.click('Compared with rank 0');
  await user.checkAgainstTerminal();
});

investigate('who calls MPI, and what happens inside?', async (user) => {
  await user.open('job', '#view=bottom-up');
  await user.checkAgainstTerminal();
  await user.click('', '#internals');
  await user.checkAgainstTerminal();
  await user.click('', 'h1');
  await user.press('/');
  await user.page.keyboard.type('mpi_wait ');
  assert.equal(await user.text('#matches'), '1 function matches: 3.00 s (37.5%)');
  await user.click('PMPI_Wait', 'td .code');
  await user.press('ArrowRight');
  assert.deepEqual(await user.rows(), ['37.5%|3.00 s|PMPI_Wait|libmpi.so.40', '37.5%|3.00 s|main|app']);
  await user.click('Focus on matches');
  assert.equal(await user.text('#total'), '3.00 s CPUTIME, 37.5% of the run');
  await user.checkAgainstTerminal();
});

investigate('does the selection outlast a change of metric, Back, and reloading?', async (user) => {
  await user.open('job', '#view=flame');
  await user.clickFrame(1, 0.1);
  assert.equal(await user.fact('Total'), '5.00 s (62.5%)');
  await user.page.select('#metric', 'REALTIME');
  assert.equal(await user.fact('Total'), '5.00 s (50.0%)');
  await user.clickFrame(1, 0.1, 2);
  assert.equal(await user.text('#total'), '5.00 s REALTIME, 50.0% of the run');
  includes(await user.text('#command'), '--path \'main;solve\'');
  includes(await user.terminal(), '80.0% 4.00 s 80.0% kernel');
  await user.travel(-1, '#total', '10.0 s REALTIME');
  await user.travel(1, '#total', '5.00 s REALTIME, 50.0% of the run');
  await user.click('Path: main › solve');
  assert.equal(await focused(user), 'metric');

  await user.tab('Bottom-up');
  await user.fill('#search', 'read');
  const check = async () => {
    assert.deepEqual([await user.value('#metric'), await user.value('#search')], ['REALTIME', 'read']);
    includes(await user.rows(), '20.0%|2.00 s|20.0%|2.00 s|readblocked in read|libc.so.6');
  };
  await check();
  await user.page.reload();
  await check();
  await user.page.goto('about:blank');
  await user.page.goBack();
  await check();
  await user.checkAgainstTerminal();
});

investigate('what share do the operators have, and why is the run so slow?', async (user) => {
  await user.open('cpp');
  includes(await user.text('#findings'), 'had no CPU, or were paging, for 50.0% of the time');
  await user.checkSummaryAgainstTerminal();
  includes(await user.text('#warnings'), 'ran without being profiled: helper');
  for (const [text, found] of [['operator*', '1 function matches: 500 ms (5.0%)'], ['operator()', '1 function matches: 3.00 s (30.0%)'],
                               ['operator|', 'No function in this selection matches.']]) {
    await user.fill('#search', text);
    assert.equal(await user.text('#matches'), found);
  }
  await user.tab('Top-down');
  includes(await user.text('#panel'), 'No function here matches');
  await user.click('Regex');
  await user.fill('#search', '^(a*)*b');
  assert.equal(await user.text('#matches'), 'No function in this selection matches.');
  await user.fill('#search', '^norm');
  assert.deepEqual((await user.rows()).map((row) => row.split('|').at(-2)), ['main', 'check', 'norm', 'setup', 'norm']);
  await user.click('Focus on matches');
  includes(await user.terminal(), '100.0% 750 ms 100.0% norm');
  assert.deepEqual(await user.rows(), ['100.0%|750 ms|100.0%|750 ms|norm|app']);
});

investigate('can a table be sorted and walked by keys, and a long name be read?', async (user) => {
  await user.open('cpp', '#view=top-down');
  await user.click('Self %');
  assert.match((await user.rows())[1], /operator\+/);
  await user.click('main', 'td .code');
  await user.press('ArrowDown', 'ArrowDown');
  assert.match(await user.text('#name'), /^void grid::apply<T{240}>\(grid::Mesh const&, double\)$/);
  await user.press('End', 'ArrowRight');
  const rows = (await user.rows()).length;
  await user.page.select('#metric', 'REALTIME');
  await user.tab('Source');
  includes(await user.text('#panel'), 'Compile with -g');
  await user.tab('Timeline');
  includes(await user.text('#panel'), 'hpcsample -t');
  await user.tab('Top-down');
  assert.equal((await user.rows()).length, rows);
});

investigate('what did rank 1 do two seconds in?', async (user) => {
  await user.open('job', '#view=timeline');
  const {x, y, width, height} = await user.find('#timeline');
  await user.page.mouse.click(x + 0.45 * width, y + height - 15);
  includes(await user.text('#details'), 'Stack of rank 1 at 2.');
  assert.deepEqual(await user.texts('#stack li'), ['poll_queue', 'PMPI_Wait', 'main']);
  await user.press('ArrowUp');
  assert.deepEqual(await user.texts('#stack li'), ['kernel', 'solve', 'main']);
  await user.drag('#timeline', 0.5, 0.7);
  includes(await user.text('#remark'), 'no time slices');
  const swallowed = await user.page.$eval('#timeline', (canvas) => !canvas.dispatchEvent(
      new KeyboardEvent('keydown', {key: 'ArrowLeft', altKey: true, cancelable: true})));
  assert(!swallowed, 'Alt+Left is the browser’s');
});

investigate('what does a real run do after its start-up, and what does it use?', async (user) => {
  await user.open('stages', '#view=bottom-up&metric=REALTIME');
  await user.checkAgainstTerminal();
  await user.drag('#strip canvas', 0.1, 0.9);
  const [, from, to] = /Time: (\S+ s) to (\S+ s)/.exec(await user.text('#chips'));
  includes(await user.terminal(), `window used is ${from} to ${to}`);
  await user.checkAgainstTerminal();

  await user.tab('Loops');
  const loops = await user.page.$$eval('tbody tr', (all) => all.map(
      (row) => [...[...row.cells].slice(0, 7).map((cell) => cell.textContent || '-'), row.querySelector('code').textContent].join(' ')));
  assert(loops.length > 0);
  for (const loop of loops) includes((await user.terminal()).replaceAll('\n', ' '), ` ${loop}`);

  await user.tab('Resources');
  const printed = await user.terminal();
  const rows = (await user.rows('#resources')).slice(1);
  assert.equal(rows.length, 8);
  for (const row of rows) includes(printed, ` ${row.replace('|', ' ')}`);
  await user.click('Time: ');
  includes(await user.terminal(), (await user.rows('#resources'))[0].replace('|', ' '));
  await user.checkAccessibility();

  // The program computes in set_up, sleeps, and computes in solve.
  await user.tab('Summary');
  await user.click('', '#phases tr:last-child button');
  assert.match((await user.rows('#top-functions'))[0], /solve$/);
  await user.tab('Timeline');
  await user.click('Timeline', '#timeline');
  await user.press('Escape');
  assert.equal((await user.texts('.chip')).length, 0);
  await user.fill('#from', '1h');
  includes(await user.text('#panel'), 'That time range is empty');
});

investigate('what keeps a real OpenMP team idle, and what does one thread do?', async (user) => {
  await user.open('team');
  includes(await user.terminal(), (await user.rows('#efficiency'))[0].split('|').slice(1).join(' '));
  const [share, idle] = (await user.rows('#idle'))[0].split('|');
  includes(await user.terminal(), ` ${share} ${idle} `);
  await user.click('The call paths of the idle time');
  await user.tab('Bottom-up');
  await user.checkAgainstTerminal();
  await user.page.select('#metric', 'REALTIME');
  await user.fill('#thread', '1');
  includes((await user.rows()).join(), 'OpenMP region');
  await user.checkAgainstTerminal();
});

investigate('are the functions’ totals exact where paths are merged?', async (user) => {
  await user.open('paths');
  includes(await user.text('#warnings'), 'merged under <smaller paths>');
  await user.tab('Bottom-up');
  includes(await user.rows(), '90.0%|9.00 s|90.0%|9.00 s|hot_leaf|app');
  includes(await user.rows(), '30.0%|3.00 s|detour|app');
  includes(await user.terminal(), '30.0% 3.00 s detour');
  await user.click('fa', 'td .code', 2);
  includes(await user.text('#remark'), 'may be too low');
});

investigate('which of many ranks is slow, and what does the page leave out?', async (user) => {
  await user.open('wide', '#view=bottom-up');
  await user.checkAgainstTerminal();
  await user.page.$eval('.scroller', (scroller) => { scroller.scrollTop = 500; });
  await user.tab('Ranks');
  assert.match((await user.rows('#members'))[0], /^rank 77\|9\.00 s/);
  await user.click('rank 77');
  await user.tab('Bottom-up');
  assert.equal(await user.page.$eval('.scroller', (scroller) => scroller.scrollTop), 500);
  await user.checkAgainstTerminal();
  await user.fill('#rank', '0-98');
  includes(await user.text('#panel'), 'To stay small');
  includes(await user.terminal(), '99 ranks');
  await user.fill('#rank', '7-3');
  includes(await user.text('#panel'), 'is no list of ranks');
  await user.click('Clear the selection');
  assert.equal(await user.text('#total'), '306 s CPUTIME');
});

investigate('what did the change slow down?', async (user) => {
  await user.open('diff');
  assert.deepEqual(await user.rows('#own-changes'), [
    '+5.00 s|+125%|4.00 s|9.00 s|dot', '-2.00 s|gone|2.00 s|0|pack', '+1.00 s|new|0|1.00 s|check', '~ +10.0 ms|+1%|1.00 s|1.01 s|io']);
  includes(await user.terminal(), '+5.00 s +125% 4.00 s 9.00 s dot');
  await user.click('The changes as a flame graph');
  const [red, , blue] = await user.page.$eval('#flame', (canvas) => [...canvas.getContext('2d').getImageData(canvas.width / 2, 52, 1, 1).data]);
  assert(red > blue + 50, 'what grew is red');
  await user.clickFrame(1, 0.1, 2);
  assert.equal(await user.text('#total'), 'CPUTIME, before → after: 4.00 s → 9.00 s, +5.00 s (+125%)');
  includes(await user.terminal(), '4.00 s -> 9.00 s, +5.00 s (+125%)');
  await user.checkAccessibility();
});

investigate('do names stay text, also in the command and the address?', async (user) => {
  const name = '</script><img src=x onerror=alert(1)>';
  await user.open('hostile', '#view=bottom-up');
  for (const hostile of [name, '=cmd|\'/c calc\'!A1', 'a;b "c",\\']) {
    await user.click(hostile, 'td .code', 2);
    await user.checkAgainstTerminal();
    await user.click('Focus: ');
  }
  await user.open('hostile', `#${new URLSearchParams({search: name, function: '1', frame: '99999', moment: name})}`);
  for (const view of ['Flame', 'Top-down', 'Source', 'Ranks', 'Summary']) {
    await user.tab(view);
    assert.equal((await user.texts('img')).length, 0);
  }
});

investigate('does a tree 200,000 deep open?', async (user) => {
  await user.open('deep', '#view=flame');
  await user.clickFrame(5, 0.5);
  assert.equal(await user.text('#name'), 'pong');
  for (const view of ['Top-down', 'Bottom-up']) {
    await user.tab(view);
    assert.match((await user.rows())[0], /^100\.0%\|1\.00 s/);
  }
  await user.tab('Timeline');
  await user.click('Timeline', '#timeline');
  await user.click('Zoom in');
  includes(await user.text('#chips'), 'Time: ');
});

investigate('is every view accessible: wide and light, narrow and dark, enlarged?', async (user) => {
  await user.open('job', '#search=kernel&function=1&frame=2');
  for (const [place, view] of (await user.texts('[role="tab"]')).entries()) {
    // Each browser takes every view, in the other's theme and width.
    const narrow = (place + user.turn) % 2 === 1;
    await user.resize(narrow ? 720 : 1300, 800);
    if ((await user.text('#theme') === 'Dark') === narrow) await user.click('', '#theme');
    await user.tab(view);
    await user.checkAccessibility();
  }
  await user.resize(640, 360);
  await user.open('job', '#view=flame');
  assert((await user.find('.scroller')).height > 10 * 21, 'at 200% the flame graph has room for ten rows');
});

/** One browser serves all investigations, in turn. */
function investigateIn(name, turn) {
  let browser;
  let user;
  before(async () => {
    browser = await launch(name);
    user = Object.assign(new User((await browser.pages())[0]), {turn});
  });
  after(() => browser.close());
  for (const [question, steps] of investigations) {
    test(question, async () => {
      await user.resize(1300, 800);
      await steps(user);
      assert.deepEqual(user.faults.splice(0), []);
    });
  }
}

describe('the page', {concurrency: true}, () => {
  for (const [turn, name] of BROWSER_NAMES.entries()) {
    if (process.env.BROWSERS?.includes(name) ?? true) describe(name, {concurrency: false}, () => investigateIn(name, turn));
  }
});
