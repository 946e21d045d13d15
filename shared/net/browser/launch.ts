// Starts the user's Chromium, or connects to a CDP endpoint.
//
// Playwright drives a browser that it starts over a pipe, and Chromium exits when that pipe closes. So the browser does
// not outlive a Weir that is killed.
import type { Browser } from 'playwright-core';
import { messageOf } from '../../base/errors.js';
import { Failure } from '../../base/failures.js';
import { findBrowser } from './find-browser.js';
import { MAX_PAGE_MB, watchMemory } from './memory-watch.js';

const START_MS = 60_000;

/** Playwright's own switches already turn off updates, sync, reports and extensions. */
const SWITCHES = [
  // No name or address resolves, so not even the browser's own background traffic leaves the machine.
  '--host-resolver-rules=MAP * ~NOTFOUND',
  '--no-proxy-server',
  '--disable-quic',
  // Chrome and its headless shell spell this switch differently.
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--blink-settings=imagesEnabled=false',
  '--disable-gpu',
  // Below this limit Chromium starts a spare process at each navigation, and throws it away if another tab is next.
  // Tabs and sites still get processes of their own.
  '--renderer-process-limit=1',
  `--js-flags=--max-old-space-size=${MAX_PAGE_MB / 2}`,
];

/** The browser gets only these variables, since the others may hold the config's secrets. */
const PASSED_ON =
  /^(PATH|HOME|USER|LANG|LC_\w+|TMPDIR|TE?MP|LD_LIBRARY_PATH|FONTCONFIG_\w+|XDG_\w+|CHROME_DEVEL_SANDBOX|SYSTEMROOT|(LOCAL)?APPDATA|USERPROFILE)$/i;

export interface Started {
  browser: Browser;
  /** Why Chromium's sandbox is off, if it is. */
  unsandboxed?: string | undefined;
}

export type StartBrowser = (endpoint: string | undefined) => Promise<Started>;

/** Playwright's messages go on with a log of the call, which quotes an endpoint's whole URL. */
export const firstLineOf = (error: unknown): string => messageOf(error).replace(/^\w+\.\w+: |\n.*/gs, '');

export async function launch(
  executablePath: string,
  chromiumSandbox: boolean,
  switches: string[] = [],
): Promise<Browser> {
  const { chromium } = await import('playwright-core');
  const browser = await chromium.launch({
    executablePath,
    chromiumSandbox,
    args: [...SWITCHES, ...switches],
    ignoreDefaultArgs: ['--disable-popup-blocking'],
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => PASSED_ON.test(name))),
    timeout: START_MS,
    // Weir stops gracefully on these signals, and then closes the browser itself.
    handleSIGINT: false,
    handleSIGTERM: false,
    handleSIGHUP: false,
  });
  await watchMemory(browser);
  return browser;
}

async function launchOwn(): Promise<Started> {
  const path = findBrowser();
  try {
    if (process.platform === 'linux' && process.getuid?.() === 0) {
      return { browser: await launch(path, false), unsandboxed: 'Chromium has no sandbox for the root user' };
    }
    try {
      return { browser: await launch(path, true) };
    } catch (error) {
      if (!/sandboxing failed|No usable sandbox|SUID sandbox|move to new namespace/i.test(messageOf(error)))
        throw error;
      return { browser: await launch(path, false), unsandboxed: "this system does not allow Chromium's sandbox" };
    }
  } catch (error) {
    const said = /\[err\] (.*)\s*$/m.exec(messageOf(error))?.[1];
    throw new Failure('network', `The browser ${path} did not start: ${firstLineOf(error)}${said ? ` (${said})` : ''}`);
  }
}

async function connect(endpoint: string): Promise<Started> {
  const { chromium } = await import('playwright-core');
  try {
    return { browser: await chromium.connectOverCDP(endpoint, { timeout: START_MS }) };
  } catch (error) {
    const reason = firstLineOf(error).replace(/\w+:\/\/\S+/g, 'it');
    throw new Failure('network', `The browser at ${new URL(endpoint).origin} did not answer: ${reason}`);
  }
}

export const startBrowser: StartBrowser = (endpoint) => (endpoint ? connect(endpoint) : launchOwn());
