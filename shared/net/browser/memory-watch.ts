// Ends a page's process when it takes too much memory. V8's own limit covers only the script heap, and not buffers or
// the DOM. A process's size is read from /proc, so on other systems the heap's limit is the only one.
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Browser } from 'playwright-core';

export const MAX_PAGE_MB = 1024;
const EVERY_MS = 250;

async function endIfTooLarge(pid: number): Promise<void> {
  const status = await readFile(`/proc/${pid}/status`, 'latin1');
  const kilobytes = [...status.matchAll(/^Rss(?:Anon|Shmem):\s+(\d+)/gm)].reduce((sum, [, kB]) => sum + Number(kB), 0);
  // A browser in a container, such as Flatpak's, reports ids that mean other processes here.
  if (kilobytes > MAX_PAGE_MB * 1024 && (await readFile(`/proc/${pid}/cmdline`, 'latin1')).includes('--type=renderer'))
    process.kill(pid, 'SIGKILL');
}

/** Watches until the browser closes. */
export async function watchMemory(browser: Browser): Promise<void> {
  if (process.platform !== 'linux') return;
  const session = await browser.newBrowserCDPSession();
  async function check(): Promise<void> {
    const { processInfo } = await session.send('SystemInfo.getProcessInfo');
    await Promise.allSettled(processInfo.filter(({ type }) => type === 'renderer').map(({ id }) => endIfTooLarge(id)));
  }
  void (async () => {
    // A check fails when a process or the browser ends in the middle of it, and then there is nothing to end.
    while (browser.isConnected()) await Promise.allSettled([check(), sleep(EVERY_MS, undefined, { ref: false })]);
  })();
}
