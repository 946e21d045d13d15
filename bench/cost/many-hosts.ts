// A stack on the virtual clock that crawls many slow hosts at once, while a small source starts a run now and then.

import { readHead } from '../../shared/engine/state/head.js';
import { virtualStack } from './virtual-stack.js';

const SAMPLE_MS = 10_000;

/**
 * Crawls `hosts` copies of the origin that `handle` serves, as one source. Gives the run's summary and length, the rate while all
 * hosts had work, the longest queue, and the longest that a new run waited for its first request.
 */
export async function crawlManyHosts({ hosts, source, handle, newRunEveryMs, ...options }) {
  const start = Array.from({ length: hosts }, (_, n) => `http://shop${n}.test/`);
  const requestTimes = new Map<string, number[]>();
  let onSmallRequest = () => {};
  const { time, store, queue, run } = await virtualStack({
    sources: {
      many: { ...source, start },
      small: { type: 'api', request: { url: 'http://small.test/' }, robots: false },
    },
    memoryMb: 512,
    latencyMs: 100,
    ...options,
    handle(request, response) {
      const { host } = request.headers;
      if (host === 'small.test') {
        onSmallRequest();
        return response.writeHead(200, { 'content-type': 'application/json' }).end(Buffer.from('[{"id":1}]'));
      }
      if (!requestTimes.has(host)) requestTimes.set(host, []);
      requestTimes.get(host)?.push(time.now);
      return handle(request, response);
    },
  });

  const result = { summary: undefined, longestQueue: 0, newRuns: 0, longestStartMs: 0 };
  async function watchQueue() {
    for (; !result.summary; await time.sleep(SAMPLE_MS))
      result.longestQueue = Math.max(result.longestQueue, queue.waiting().length);
  }
  async function startSmallRuns() {
    for (await time.sleep(newRunEveryMs); (await readHead(store, 'many')).open; await time.sleep(newRunEveryMs)) {
      const askedAt = time.now;
      onSmallRequest = () => {
        result.longestStartMs = Math.max(result.longestStartMs, time.now - askedAt);
      };
      await run('small');
      result.newRuns++;
    }
  }
  const crawl = run('many').then((summary) => Object.assign(result, { summary }));
  await time.run(Promise.all([crawl, watchQueue(), startSmallRuns()]).then(() => {}));

  const times = [...requestTimes.values()];
  const [from, to] = [Math.min(...times.map((each) => each[0])), Math.min(...times.map((each) => each.at(-1)))];
  const perSecond = times.flat().filter((at) => at <= to).length / ((to - from) / 1000);
  return { ...result, perSecond, tookMs: Math.max(...times.map((each) => each.at(-1))) - from };
}
