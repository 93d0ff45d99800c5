// node open_time.js PAGE: prints the seconds until the page has drawn its flame graph.
import {pathToFileURL} from 'node:url';
import {launch} from './browser.js';

const browser = await launch();
const page = await browser.newPage();
const start = performance.now();
await page.goto(pathToFileURL(process.argv[2]).href);
await page.waitForSelector('#flame[width]');
await page.evaluate(() => new Promise(requestAnimationFrame));
console.log(((performance.now() - start) / 1000).toFixed(2));
await browser.close();
