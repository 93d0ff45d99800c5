// Drives the pages that test/e2e/report/exports_test.cpp leaves in $PAGES.
import assert from 'node:assert/strict';
import {after, before, test} from 'node:test';
import {pathToFileURL} from 'node:url';
import {launch} from './browser.js';

const FRAME_HEIGHT = 21;
let browser;
before(async () => { browser = await launch(); });
after(() => browser.close());

/** Every page must run without an error, a dialog or a request. */
function pageTest(title, name, body, options = {}) {
  test(title, async () => {
    const page = await browser.newPage({viewport: {width: 1200, height: 800}, ...options});
    page.setDefaultTimeout(120_000);
    const url = pathToFileURL(`${process.env.PAGES}/${name}.html`).href;
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('dialog', (dialog) => faults.push(dialog.message()) && dialog.dismiss());
    page.on('request', (request) => request.url() !== url && faults.push(request.url()));
    await page.goto(url);
    await body(page);
    assert.deepEqual(faults, []);
    await page.close();
  });
}

const text = (page, selector) => page.locator(selector).textContent();
const openTab = (page, name) => page.getByRole('tab', {name}).click();
const cells = (page) => page.locator('tbody tr').evaluateAll(
    (rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent).join('|')));

pageTest('the flame graph zooms by click and by key, and searches', 'job', async (page) => {
  assert.match(await text(page, '#findings'), /slowest is rank 0.*Rank 1 waits in MPI/);
  await page.click('#flame', {position: {x: 30, y: 2.5 * FRAME_HEIGHT}});
  assert.equal(await text(page, '#scope'), 'Zoomed to solve.');
  assert.match(await text(page, '#status'), /total 5\.00 s \(62\.5%\)/);
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('Enter');
  assert.equal(await text(page, '#scope'), 'Zoomed to kernel.');
  await page.getByRole('button', {name: 'Reset zoom'}).click();
  assert.equal(await text(page, '#scope'), '');
  await page.keyboard.press('/');
  await page.keyboard.type('^pmpi|kernel');
  assert.equal(await text(page, '#scope'), 'Matches hold 87.5% (7.00 s).');
});

pageTest('the tables open, close and follow the metric', 'job', async (page) => {
  await openTab(page, 'Top-down');
  assert.deepEqual((await cells(page)).slice(0, 3), [
    '100.0%|8.00 s|||main|app', '62.5%|5.00 s|12.5%|1.00 s|solve|app',
    '50.0%|4.00 s|50.0%|4.00 s|kernelinlined|app']);
  await page.getByText('main', {exact: true}).click();
  assert.equal((await cells(page)).length, 1);
  await page.keyboard.press('ArrowRight');
  assert.equal((await cells(page)).length, 3);
  await page.selectOption('#metric', 'REALTIME');
  assert((await cells(page)).includes('20.0%|2.00 s|20.0%|2.00 s|readblocked in read|libc.so.6'));

  await openTab(page, 'Top-down');
  await page.keyboard.press('ArrowRight');
  await page.locator('tbody').getByText('poll_queue').click();
  assert.deepEqual((await cells(page)).slice(1, 3), [
    '30.0%|3.00 s|30.0%|3.00 s|poll_queue|libopen-pal.so.40', '30.0%|3.00 s|||PMPI_Wait|libmpi.so.40']);
});

pageTest('source lines, ranks and the timeline', 'job', async (page) => {
  await openTab(page, 'Source');
  assert((await cells(page)).includes('50.0%|50.0%|3|sum += a[i] < b[i];|kernel'));
  await openTab(page, 'Ranks and threads');
  assert.deepEqual(await page.locator('.member').allTextContents(),
                   ['rank 0work 4.00 s, wait 0', 'rank 1work 1.00 s, wait 3.00 s']);
  await openTab(page, 'Timeline');
  await page.hover('#timeline', {position: {x: 140 + 500, y: 22 + 60}});
  assert.match(await text(page, '#status'), /^PMPI_Wait . mainrank 1 at/);
  await page.fill('#depth', '2');
  assert.match(await text(page, '#key'), /^solvePMPI_Wait/);
  assert.equal(await text(page, '#window'), '0 to 5.00 s');
  await page.getByRole('button', {name: 'Zoom in'}).click();
  assert.equal(await text(page, '#window'), '1.25 s to 3.75 s');
});

pageTest('it starts in the system\'s theme and switches', 'job', async (page) => {
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.equal(await background(), 'rgb(20, 23, 28)');
  await page.getByRole('button', {name: 'Light'}).click();
  assert.equal(await background(), 'rgb(255, 255, 255)');
}, {colorScheme: 'dark'});

pageTest('names stay text', 'hostile', async (page) => {
  for (const name of ['Ranks and threads', 'Source', 'Top-down', 'Bottom-up']) {
    await openTab(page, name);
    assert.equal(await page.locator('img').count(), 0);
  }
  assert.equal(await page.locator('tbody').getByText('</script><img src=x onerror=alert(1)>').count(), 1);
});

pageTest('a tree 200,000 deep', 'deep', async (page) => {
  await page.locator('.scroller').evaluate((element) => { element.scrollTop = element.scrollHeight; });
  await page.mouse.click(600, 600);
  assert.match(await text(page, '#scope'), /^Zoomed to (ping|pong)/);
  for (const name of ['Top-down', 'Bottom-up']) {
    await openTab(page, name);
    assert.match((await cells(page))[0], /^100\.0%\|1\.00 s/);
  }
});
