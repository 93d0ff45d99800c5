import {existsSync} from 'node:fs';
import {delimiter, join} from 'node:path';
import puppeteer from 'puppeteer-core';

/** Neither browser is to make a connection of its own, so neither can look up a host. */
const BROWSERS = {
  'chromium': {
    pipe: true,
    args: ['--no-sandbox', '--disable-gpu', '--disable-quic', '--disable-component-update',
           '--host-resolver-rules=MAP * ~NOTFOUND'],
  },
  'firefox-esr': {
    browser: 'firefox',
    extraPrefsFirefox: {
      'network.dns.disabled': true, 'network.proxy.type': 0, 'network.trr.mode': 5,
      // The driver loses a page that Back takes from the cache.
      'browser.sessionhistory.max_total_viewers': 0,
    },
  },
};

export const BROWSER_NAMES = Object.keys(BROWSERS);

/** Starts the system's browser of that name. */
export function launch(name) {
  const executablePath = process.env.PATH.split(delimiter).map((directory) => join(directory, name)).find(existsSync);
  return puppeteer.launch({executablePath, timeout: 120_000, defaultViewport: null, ...BROWSERS[name]});
}
