// Takes one page from its first request to its HTML: waits for it, scrolls and clicks, and reads it.
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../../base/failures.js';
import { type Activity, repeatKeyOf, trackActivity } from './activity.js';
import { MAX_PAGE_MB } from './memory-watch.js';
import * as scripts from './page-scripts.js';
import type { AnswerRequest, RenderedPage, RenderJob } from './renderer.js';
import type { Tab } from './tab.js';

const QUIET_MS = 500;
/** Long enough for a page to act on an answer. */
const BRIEF_MS = 15;
/** How long a page that is quiet and still blank is given to fill itself by a timer. */
const BLANK_MS = 3_000;
const MAX_ROUNDS = 1_000;
/** No page takes longer than this in all, however long it waits for answers. */
const LONGEST_MS = 10 * 60_000;
/** A page that has not answered this long after its time ran out is hanging. */
const HANG_MS = 2_000;
const NAVIGATED = /context was destroyed|Cannot find context/i;

interface Loading {
  job: RenderJob;
  activity: Activity;
  /** Gives nothing if the page went to another document meanwhile. */
  run<T>(script: string): Promise<T | undefined>;
  isLate(): boolean;
  restartClock(): void;
}

const tooSlow = ({ timeoutMs }: RenderJob, what: string): Failure =>
  new Failure('network', `The page ${what} within its \`timeout\` of ${timeoutMs / 1000} s.`);

/** Waits until the page has had no request for `quietMs`. With `graceMs`, it gives up on requests that get no answer. */
async function quiet({ job, activity, run, isLate }: Loading, quietMs: number, graceMs?: number): Promise<void> {
  const began = performance.now();
  for (;;) {
    if (graceMs === undefined) await activity.idle();
    else if (activity.isBusy()) {
      await Promise.race([activity.idle(), sleep(100)]);
      if (activity.isBusy() && performance.now() - activity.lastAt() > graceMs) return;
      if (activity.isBusy()) continue;
    }
    const lastAt = activity.lastAt();
    const left = Math.max(lastAt, quietMs === BRIEF_MS ? 0 : began) + quietMs - performance.now();
    const isLoaded = await run<boolean>(scripts.pause(Math.max(0, Math.ceil(left))));
    if (isLoaded && activity.lastAt() === lastAt) return;
    if (isLate()) {
      if (graceMs !== undefined) return;
      throw tooSlow(job, 'did not stop sending requests (set `render.waitFor` or `render.block`)');
    }
    if (!isLoaded) await sleep(BRIEF_MS);
  }
}

/** Says whether the script came to give true before `givesUp` did. */
async function until({ activity, run }: Loading, script: string, givesUp: () => boolean): Promise<boolean> {
  for (let waitMs = BRIEF_MS; ; waitMs = Math.min(200, 1.5 * waitMs)) {
    if (activity.isBusy()) await Promise.race([activity.idle(), sleep(200)]);
    if (await run<boolean>(script)) return true;
    if (givesUp()) return false;
    await sleep(waitMs);
  }
}

/** Says whether the page is ready. It is not if `waitFor` never matched. */
async function becomeReady(loading: Loading): Promise<boolean> {
  const { job, activity, run, isLate } = loading;
  if (job.waitFor) {
    if (!(await until(loading, scripts.has(job.waitFor), isLate))) return false;
    await quiet(loading, BRIEF_MS, job.graceMs);
    return true;
  }
  await quiet(loading, QUIET_MS);
  if (await run<boolean>(scripts.HAS_CONTENT)) return true;
  const giveUpAt = activity.ownMs() + BLANK_MS;
  if (await until(loading, scripts.HAS_CONTENT, () => isLate() || activity.ownMs() > giveUpAt))
    await quiet(loading, QUIET_MS);
  return true;
}

/** A list that drops what it showed before would be read only in part. */
function refuseReplaced(before: string[], after: string[]): void {
  const kept = new Set(after);
  const lost = before.filter((line) => !kept.has(line)).length;
  if (lost < 5 || lost < before.length / 3) return;
  throw new Failure(
    'fatal',
    '`render.scroll` or `render.click` replaced what the page showed, so only its last part could be read. ' +
      'Follow links to its other pages, or read the API behind it.',
  );
}

/** Scrolls and clicks until neither makes the page grow. */
async function loadMore(loading: Loading): Promise<void> {
  const { job, activity, run } = loading;
  const graceMs = job.waitFor ? job.timeoutMs + job.graceMs : undefined;
  const firstLines = (await run<string[]>(scripts.LINES)) ?? [];
  let size = (await run<number>(scripts.SIZE)) ?? 0;

  async function grows(quietMs: number): Promise<boolean> {
    await quiet(loading, quietMs, graceMs);
    const before = size;
    size = Math.max(size, (await run<number>(scripts.SIZE)) ?? 0);
    return size > before;
  }

  for (let round = 0, wasGrowing = false; ; round++) {
    if (round === MAX_ROUNDS)
      throw new Failure('fatal', `The page was still loading more after ${MAX_ROUNDS} scrolls or clicks.`);
    loading.restartClock();
    activity.forgetRepeats();
    if (job.scroll) await run(scripts.SCROLL);
    const clicked = job.click !== undefined && (await run<boolean>(scripts.click(job.click)));
    if ((await grows(BRIEF_MS)) || (await grows(QUIET_MS))) wasGrowing = true;
    // A button that was busy a moment ago may be back, or may have ignored the click. So it is tried once more.
    else if (wasGrowing && job.click) wasGrowing = false;
    else if (clicked) await run(scripts.SPEND_CLICK);
    else break;
  }
  refuseReplaced(firstLines, (await run<string[]>(scripts.LINES)) ?? []);
}

async function read(loading: Loading): Promise<Omit<RenderedPage, 'streams'>> {
  const { job, run } = loading;
  const isReady = await becomeReady(loading);
  if (isReady && (job.scroll || job.click)) await loadMore(loading);
  const html = await run<string | null>(scripts.serialise(job.maxChars));
  if (html === undefined) return read(loading);
  if (typeof html !== 'string' || html.length > job.maxChars)
    throw new Failure('fatal', `The rendered page is larger than \`maxBodySize\`, ${job.maxChars} bytes.`);
  return { html, waitedInVain: !isReady };
}

/** If it throws, the page may still be running, and the caller must close the tab. */
export async function loadPage(
  tab: Tab,
  job: RenderJob,
  answer: AnswerRequest,
  signal: AbortSignal,
): Promise<RenderedPage> {
  signal.throwIfAborted();
  const activity = trackActivity();
  const streams = new Set<string>();
  const began = performance.now();
  let deadline = job.timeoutMs;
  let stop: (reason: unknown) => void = () => {};
  const stopped = new Promise<never>((_, reject) => {
    stop = reject;
  });
  const onAbort = (): void => stop(signal.reason);
  signal.addEventListener('abort', onAbort);
  const watchdog = setInterval(() => {
    if (activity.ownMs() > deadline + HANG_MS) stop(tooSlow(job, 'hung: its scripts did not finish'));
    if (performance.now() - began > LONGEST_MS)
      stop(new Failure('network', `The page was still loading after ${LONGEST_MS / 60_000} minutes.`));
  }, 250);

  const loading: Loading = {
    job,
    activity,
    run: <T>(script: string) =>
      tab.page.evaluate<T>(script).catch((error: Error) => {
        if (NAVIGATED.test(error.message)) return undefined;
        const [, selector] = /'([^\n]*)' is not a valid selector/.exec(error.message) ?? [];
        throw selector
          ? new Failure('fatal', `The browser does not know the selector in \`render\`: ${selector}`)
          : error;
      }),
    isLate: () => activity.ownMs() > deadline,
    restartClock() {
      deadline = activity.ownMs() + job.timeoutMs;
    },
  };

  async function showAndRead(): Promise<RenderedPage> {
    await tab.show(job, {
      answer: (request) => answer(request).finally(activity.begin(repeatKeyOf(request))),
      onRequest: (request) => activity.expect(repeatKeyOf(request)),
      onStream: (url) => void (streams.size < 10 && streams.add(url)),
      onCrash: () =>
        stop(new Failure('network', `The page crashed its tab, or took more than ${MAX_PAGE_MB} MB of memory.`)),
    });
    return { ...(await read(loading)), streams: [...streams] };
  }

  try {
    return await Promise.race([stopped, showAndRead()]);
  } finally {
    clearInterval(watchdog);
    signal.removeEventListener('abort', onAbort);
  }
}
