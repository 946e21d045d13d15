// Both sides of the port between the fetcher and the renderer function, over an emulated S3. A short function stands in
// for the browser here, and the deployed-stack suite has the real one.
import { CreateBucketCommand, ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3';
import { afterEach, beforeAll, expect, test, vi } from 'vitest';
import { rendererProbe } from '../../shared/app/doctor/renderer.js';
import { Failure, Postponed } from '../../shared/base/failures.js';
import type { RendererFunction } from '../../shared/net/browser/remote/invocation.js';
import { openMailbox } from '../../shared/net/browser/remote/mailbox.js';
import { remoteRenderer } from '../../shared/net/browser/remote/remote-renderer.js';
import { servePages } from '../../shared/net/browser/remote/serve-pages.js';
import type { AnswerRequest, Renderer, RenderJob } from '../../shared/net/browser/renderer.js';
import { mailBucket } from '../../shared/store/backends/aws/mail-bucket.js';
import { createMeter } from '../../shared/store/meter/meter.js';
import { priceOf } from '../../shared/store/meter/prices.js';
import { systemClock } from '../../shared/store/ports/clock.js';
import { useEmulators } from '../support/emulators.js';

const Bucket = 'renderer-messages';
const NEVER = new AbortController().signal;
useEmulators();
beforeAll(async () => void (await new S3Client().send(new CreateBucketCommand({ Bucket }))));
afterEach(async () => expect((await new S3Client().send(new ListObjectsV2Command({ Bucket }))).KeyCount).toBe(0));

const jobOf = (name: string) => ({ url: `http://shop.test/${name}`, group: 'shop' }) as RenderJob;
const answer: AnswerRequest = async ({ url }) => ({ status: 200, headers: [], body: `<${url}>` });
const aborted = (signal: AbortSignal) =>
  new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));

const browser: Renderer = {
  async render({ url }, ask, signal) {
    const get = (kind: 'page' | 'script', from: string) => ask({ kind, url: from, method: 'GET', headers: {} });
    const bodies = [await get('page', url), await get('script', 'http://shop.test/app.js')].map((one) => one?.body);
    if (url.endsWith('hangs')) await aborted(signal);
    if (url.endsWith('huge')) throw new Failure('fatal', 'Too large.');
    return { html: bodies.join(''), waitedInVain: false, streams: [] };
  },
  close: async () => {},
};

/** The page `deadly` kills the function: from then on it makes no call, and so removes nothing. */
function deploy(invoke?: RendererFunction['invoke']) {
  const bucket = mailBucket(Bucket);
  const meter = createMeter(systemClock, 512);
  const written: string[] = [];
  const noting = {
    ...bucket,
    put: (key: string, text: string) => bucket.put(key, text).then(() => void written.push(text)),
  };
  const run: RendererFunction['invoke'] = async (event) => {
    let isDead = false;
    const alive = <T>(call: () => Promise<T>) => (isDead ? Promise.reject(new Error('Runtime exited')) : call());
    const render: Renderer['render'] = async (job, ask, signal) => {
      const page = await browser.render(job, ask, signal);
      isDead ||= job.url.endsWith('deadly');
      return page;
    };
    const own: typeof bucket = {
      get: (key) => alive(() => bucket.get(key)),
      put: (key, text) => alive(() => noting.put(key, text)),
      remove: (key) => alive(() => bucket.remove(key)),
    };
    await servePages({ ...browser, render }, own, event);
  };
  const renderer = remoteRenderer({ bucket: noting, invoke: invoke ?? run, count: meter.count, log: () => {} });
  const render = (name: string, signal = NEVER, ask = answer) =>
    renderer.render(jobOf(name), ask, signal).then(
      ({ html }) => html,
      (error: unknown) => error,
    );
  return { render, meter, written };
}

const htmlOf = (name: string) => `<http://shop.test/${name}><http://shop.test/app.js>`;

test('open pages share an invocation, a script crosses once, and every write and second is metered', async () => {
  const { render, meter, written } = deploy();
  const usage = await meter.onTab({}, async () => {
    const pages = await Promise.all(['a', 'b', 'huge'].map((name) => render(name)));
    expect(pages).toMatchObject([htmlOf('a'), htmlOf('b'), { kind: 'fatal', message: 'Too large.' }]);
    return meter.take();
  });
  expect(written.join().match(/"body":"<http:\/\/shop.test\/app.js>"/g)).toHaveLength(1);
  expect(usage.lambdaInvocations).toBe(1);
  // The renderer cannot count the write that carries its count.
  expect(written.length - usage.s3Writes).toBeOneOf([1, 2]);
  expect(priceOf({ rendererGbSeconds: usage.rendererGbSeconds })).toBeGreaterThan(0);
});

test('a page that kills the function fails alone', async () => {
  const { render } = deploy();
  expect(await Promise.all(['deadly', 'a', 'b'].map((name) => render(name)))).toMatchObject([
    { kind: 'network', message: 'The renderer function failed while it showed the page: Runtime exited' },
    htmlOf('a'),
    htmlOf('b'),
  ]);
});

test("a page that is stopped throws the signal's reason, and the others go on", async () => {
  const { render } = deploy();
  const [stop, reason] = [new AbortController(), new Postponed(0, 'stopping')];
  const pages = [render('hangs', stop.signal), render('a').finally(() => stop.abort(reason))];
  expect(await Promise.all(pages)).toEqual([reason, htmlOf('a')]);
});

test('when Lambda has no room, the page waits, and no time is billed', async () => {
  const full = new Postponed(0, 'no room');
  const { render, meter } = deploy(() => Promise.reject(full));
  await meter.onTab({}, async () => {
    expect(await render('a')).toBe(full);
    expect(meter.peek().rendererGbSeconds).toBe(0);
  });
});

test('a request that no browser would make fails the page, and is not answered', async () => {
  const ask = vi.fn(answer);
  const { render } = deploy(async ({ token }) => {
    const mailbox = openMailbox(mailBucket(Bucket), token, 'renderer');
    mailbox.send({
      type: 'request',
      page: 0,
      request: 0,
      asked: { kind: 'data', url: 'file:///a', method: 'GET', headers: {} },
    });
    const over = new AbortController();
    await mailbox.receive((message) => (message as { type: string }).type === 'end' && over.abort(), over.signal);
  });
  expect(await render('a', NEVER, ask)).toBeInstanceOf(Failure);
  expect(ask).not.toHaveBeenCalled();
});

test('a renderer whose fetcher has died ends its pages, and removes its messages', async () => {
  const bucket = mailBucket(Bucket);
  await bucket.put('mail/orphan/fetcher/0', JSON.stringify([{ type: 'render', page: 0, job: jobOf('a') }]));
  const waiting: Renderer['render'] = (job, ask, signal) =>
    Promise.race([browser.render(job, ask, signal), aborted(signal)]);
  await servePages({ ...browser, render: waiting }, bucket, { token: 'orphan' }, 300);
});

test.for([
  ['read, refused', 'It rendered a page, with web security on.'],
  ['read, read', { status: 'failed', message: "The browser's web security is off." }],
] as const)('the doctor judges a page that shows "%s"', async ([text, verdict]) => {
  const render = async () => ({ html: `<h1>${text}</h1>`, waitedInVain: false, streams: [] });
  const redactor = { text: String } as never;
  expect(await rendererProbe({ ...browser, render }, undefined, redactor).run()).toEqual(verdict);
});
