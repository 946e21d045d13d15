// The `Renderer` that drives a Chromium: it keeps browsers and tabs, and replaces them.
//
// A new tab costs a new process, which is most of the work of a small page. So a tab that ended well is cleared and
// used again. A tab whose page failed is closed, which ends its process and nothing else.
import { totalmem } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Browser } from 'playwright-core';
import { Failure } from '../../base/failures.js';
import type { Log } from '../../base/log.js';
import { firstLineOf, type StartBrowser, startBrowser } from './launch.js';
import { loadPage } from './load-page.js';
import type { AnswerRequest, RenderedPage, Renderer, RenderJob } from './renderer.js';
import { openTab, type Tab } from './tab.js';

/** Both leak memory slowly, so they are replaced after this many pages. */
const PAGES_A_TAB = 50;
const PAGES_A_BROWSER = 1_000;
/** A browser with nothing to do is closed, so that `weir serve` holds none between runs. */
const IDLE_MS = 30_000;
const CLEAR_MS = 3_000;
const OPEN_MS = 60_000;
const MOST_TABS = 8;

export interface ChromiumOptions {
  log: Log;
  start?: StartBrowser;
  /** How many pages are rendered at once. By default, one for each 512 MB of memory, up to eight. */
  tabs?: number;
}

interface KeptTab {
  tab: Tab;
  group: string;
  pages: number;
}

/** One browser, from its start until its last page has ended. */
interface Instance {
  browser: Promise<Browser>;
  spare: KeptTab[];
  pages: number;
  users: number;
  idleTimer?: NodeJS.Timeout;
}

class BrowserGone extends Failure {
  constructor() {
    super('network', 'The browser crashed or disconnected while it showed the page.');
  }
}

function defaultTabs(): number {
  const bytes = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return Math.max(1, Math.min(MOST_TABS, Math.floor(bytes / 2 ** 29)));
}

async function within<T>(ms: number, work: Promise<T>): Promise<T> {
  const timer = new AbortController();
  const late = sleep(ms, undefined, { signal: timer.signal }).then(() => {
    throw new Error(`no answer in ${ms / 1000} s`);
  });
  return Promise.race([work, late]).finally(() => timer.abort());
}

export function chromiumRenderer({ log, start = startBrowser, tabs = defaultTabs() }: ChromiumOptions): Renderer {
  const inTab = pLimit(tabs);
  const alone = pLimit(1);
  /** The browser that takes new pages, by its endpoint. */
  const current = new Map<string | undefined, Instance>();
  const running = new Set<Instance>();
  let hasWarned = false;

  function newInstance(endpoint: string | undefined): Instance {
    const browser = start(endpoint).then(({ browser: started, unsandboxed }) => {
      if (unsandboxed && !hasWarned) log('warn', `Pages are rendered without a sandbox, since ${unsandboxed}.`);
      hasWarned ||= unsandboxed !== undefined;
      started.on('disconnected', () => retire(instance));
      return started;
    });
    const instance: Instance = { browser, spare: [], pages: 0, users: 0 };
    running.add(instance);
    return instance;
  }

  function retire(instance: Instance): void {
    for (const [endpoint, one] of current) if (one === instance) current.delete(endpoint);
  }

  async function close(instance: Instance): Promise<void> {
    retire(instance);
    clearTimeout(instance.idleTimer);
    // A browser that never started, or has crashed, has nothing to close.
    await Promise.allSettled([instance.browser.then((browser) => browser.close())]);
    running.delete(instance);
  }

  async function takeTab(instance: Instance, browser: Browser, job: RenderJob): Promise<KeptTab> {
    const at = instance.spare.findIndex(({ group }) => group === job.group);
    const [kept] = instance.spare.splice(Math.max(at, 0), 1);
    if (kept?.group === job.group) return kept;
    await kept?.tab.close();
    return { tab: await within(OPEN_MS, openTab(browser, job)), group: job.group, pages: 0 };
  }

  async function giveBack(instance: Instance, kept: KeptTab, endedWell: boolean): Promise<void> {
    const isWanted = endedWell && ++kept.pages < PAGES_A_TAB;
    const [cleared] = isWanted ? await Promise.allSettled([within(CLEAR_MS, kept.tab.clear())]) : [];
    if (cleared?.status === 'fulfilled') return void instance.spare.push(kept);
    const [closed] = await Promise.allSettled([within(OPEN_MS, kept.tab.close())]);
    if (closed.status === 'rejected') retire(instance);
  }

  async function renderIn(
    instance: Instance,
    job: RenderJob,
    answer: AnswerRequest,
    signal: AbortSignal,
  ): Promise<RenderedPage> {
    clearTimeout(instance.idleTimer);
    instance.users++;
    if (++instance.pages >= PAGES_A_BROWSER) retire(instance);
    let browser: Browser | undefined;
    let kept: KeptTab | undefined;
    try {
      browser = await instance.browser;
      kept = await takeTab(instance, browser, job);
      const page = await loadPage(kept.tab, job, answer, signal);
      await giveBack(instance, kept, true);
      return page;
    } catch (error) {
      if (kept) await giveBack(instance, kept, false);
      else retire(instance);
      signal.throwIfAborted();
      if (browser?.isConnected() === false) throw new BrowserGone();
      throw error instanceof Failure ? error : new Failure('network', `The browser failed: ${firstLineOf(error)}`);
    } finally {
      if (--instance.users === 0) {
        const isCurrent = current.get(job.endpoint) === instance;
        instance.idleTimer = setTimeout(() => void close(instance), isCurrent ? IDLE_MS : 0).unref();
      }
    }
  }

  return {
    render: (job, answer, signal) =>
      inTab(async () => {
        signal.throwIfAborted();
        const instance = current.get(job.endpoint) ?? newInstance(job.endpoint);
        current.set(job.endpoint, instance);
        try {
          return await renderIn(instance, job, answer, signal);
        } catch (error) {
          if (!(error instanceof BrowserGone)) throw error;
          // Any of the open pages may have crashed the browser. Each gets one of its own, so only the culprit fails.
          return alone(() => renderIn(newInstance(job.endpoint), job, answer, signal));
        }
      }),
    close: async () => void (await Promise.all([...running].map(close))),
  };
}
