import {existsSync} from 'node:fs';
import {delimiter, join} from 'node:path';
import {chromium} from 'playwright-core';

/** Starts the system's Chromium, which is to make no connection of its own. */
export function launch() {
  const executablePath = process.env.PATH.split(delimiter)
      .map((directory) => join(directory, 'chromium')).find(existsSync);
  return chromium.launch({
    executablePath,
    timeout: 120_000,
    args: ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking',
           '--disable-component-update', '--disable-sync'],
  });
}
