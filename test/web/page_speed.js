// node page_speed.js PAGE: prints how long Chromium takes to open a report's page, and to follow
// changes of the selection in each view. Each time ends when the page has been laid out and drawn.
import {pathToFileURL} from 'node:url';
import {launch} from './browser.js';

const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];
const browser = await launch('chromium');
const [page] = await browser.pages();
await page.setViewport({width: 1400, height: 900});

const openings = [];
for (let round = 0; round < 3; round++) {
  await page.goto('about:blank');
  const start = performance.now();
  await page.goto(pathToFileURL(process.argv[2]).href);
  await page.evaluate(() => new Promise((resolve) => { requestAnimationFrame(() => setTimeout(resolve)); }));
  openings.push(performance.now() - start);
}
console.log(`opening: ${(median(openings) / 1000).toFixed(2)} s`);

/** Runs in the page. It waits for a frame first, so that no wait for the next one is timed. */
function timeAddress(address) {
  return new Promise((resolve) => {
    requestAnimationFrame(() => {
      const start = performance.now();
      history.pushState(null, '', address);
      dispatchEvent(new PopStateEvent('popstate'));
      setTimeout(() => resolve(performance.now() - start));
    });
  });
}

const CHANGES = {metric: 'REALTIME', rank: '0', focus: 'stage1', path: '2', search: 'stage12'};
for (const view of ['', 'flame', 'top-down', 'bottom-up', 'source', 'ranks']) {
  const results = [];
  for (const [part, value] of [...Object.entries(CHANGES), ['cleared', '']]) {
    const times = [];
    for (let round = 0; round < 3; round++) {
      await page.evaluate(timeAddress, `#view=${view}${value ? '' : '&rank=0'}`);
      times.push(await page.evaluate(timeAddress, `#view=${view}&${part}=${value}`));
    }
    results.push(`${part} ${median(times).toFixed(0).padStart(3)}`);
  }
  console.log(`${(view || 'summary').padEnd(10)} ${results.join(', ')} ms`);
}
await browser.close();
