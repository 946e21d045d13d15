import { expect, test, vi } from 'vitest';
import { resetSource } from '../../shared/app/control/reset.js';
import { webhookProbes } from '../../shared/app/doctor/webhooks.js';
import { judgeHealth } from '../../shared/app/notify/judge.js';
import { bodyOf } from '../../shared/app/notify/message.js';
import { notifyAfterKeeper, notifyBeside, notifyWhileServing } from '../../shared/app/notify/notify.js';
import { notifyingSources } from '../../shared/app/notify/outbox.js';
import { inert } from '../../shared/deliver/notify/slack-text.js';
import { requestRun } from '../../shared/engine/runs/run-requests.js';
import { changeRow } from '../../shared/store/change-row.js';
import { notifyLeaseKey } from '../../shared/store/layout.js';
import { API, refusal, resolve } from '../support/config.js';
import { testBench } from '../support/engine.js';
import { reply, serve } from '../support/origin.js';
import { HOOK_SECRET, webhook } from '../support/webhook.js';

const NEVER = new AbortController().signal;
const HOUR_MS = 3_600_000;

/** A source whose API answers `api.status`. The notifier's clock is `time.aheadMs` ahead, and skips most of each wait. */
async function notifying(notify: object = {}, more: object = {}) {
  const api = { status: 200 };
  const origin = await serve((...call) => reply('[{"id":1}]', {}, api.status)(...call));
  const hook = await webhook();
  const bench = testBench({
    type: 'api',
    request: { url: origin.url },
    rate: 'unlimited',
    notify: { url: hook.url, ...notify },
    ...more,
  });
  const time = { aheadMs: 0 };
  const clock = {
    now: () => Date.now() + time.aheadMs,
    sleep: (ms: number, signal?: AbortSignal) => bench.store.clock.sleep(ms / 50, signal),
  };
  const logs: unknown[] = [];
  const notifier = {
    store: { ...bench.store, clock },
    config: await resolve({ name: 'shop', sources: { s: bench.source } }),
    log: (...entry: unknown[]) => void logs.push(entry),
    isAws: false,
    weir: (...words: string[]) => `\`weir ${words.join(' ')}\``,
  };
  const look = () => notifyAfterKeeper(notifier, undefined, NEVER);
  async function run(status: number) {
    api.status = status;
    await notifyBeside(notifier, undefined, bench.run);
    return hook.take();
  }
  return { api, hook, bench, time, logs, notifier, look, run };
}

test('a problem is told once, with its findings and its run, and then the recovery', async () => {
  const { run, hook } = await notifying({ headers: { 'X-Team': 'data' } });
  expect(await run(200)).toEqual([]);
  expect(await run(403)).toEqual([
    {
      text: expect.stringMatching(/^s \(shop\) has 1 problem\.\n• 1 task failed.*`weir failed s`/),
      source: 's',
      event: 'problem',
      findings: [expect.objectContaining({ check: 'failed-tasks', level: 'problem' })],
      summary: expect.objectContaining({ status: 'partial', failures: 1 }),
    },
  ]);
  expect(await run(403)).toEqual([]);
  expect(await run(200)).toMatchObject([{ event: 'recovered', findings: [], summary: { status: 'complete' } }]);
  expect(hook.hits[0].headers).toMatchObject({ 'x-team': 'data', 'content-type': 'application/json' });
});

test('what a webhook refused is sent later, in order and under the same key, and its URL is never shown', async () => {
  const { run, hook, logs, notifier, bench } = await notifying({ on: ['problem', 'recovered', 'run'] });
  hook.status = 500;
  await run(403);
  await run(200);
  const diagnosis = await webhookProbes(notifier.config, bench.store, false)[0].run();
  expect(diagnosis).toMatchObject({ status: 'warning', message: expect.stringMatching(/^4 notifications.*HTTP 500/) });
  hook.status = 200;
  expect((await run(200)).map(({ event, summary }) => `${event} ${summary.status}`)).toEqual([
    'problem partial',
    'recovered complete',
    'run partial',
    'run complete',
    'run complete',
  ]);
  const posts = hook.hits.filter(({ method }) => method === 'POST');
  expect(new Set(posts.map(({ headers }) => headers['idempotency-key'])).size).toBe(5);

  await hook.close();
  await run(200);
  const unreached = await webhookProbes(notifier.config, bench.store, false)[0].run();
  expect(unreached).toMatchObject({ status: 'failed' });
  expect(JSON.stringify(logs)).toContain('HTTP 500');
  expect(JSON.stringify([logs, unreached])).not.toContain(HOOK_SECRET);
});

test('several workers that see one change send it once', async () => {
  const { api, bench, look, hook } = await notifying({ on: ['problem', 'run'] });
  api.status = 403;
  await bench.run();
  await Promise.all([look(), look(), look(), look()]);
  await look();
  expect(hook.take().map(({ event }) => event)).toEqual(['problem', 'run']);
});

test('a process that died before judging, or while sending, loses nothing', async () => {
  const { api, bench, look, hook, run, notifier, time } = await notifying();
  api.status = 403;
  await bench.run();
  expect((await run(200)).map(({ event }) => event)).toEqual(['problem', 'recovered']);

  api.status = 403;
  await bench.run();
  await judgeHealth(notifier.store, notifyingSources(notifier)[0], notifier);
  await changeRow(bench.store, notifyLeaseKey('s'), () => ({ lease: { token: 'dead', until: Date.now() + 60_000 } }));
  await look();
  expect(hook.take()).toEqual([]);
  time.aheadMs = 61_000;
  await look();
  expect(hook.take()).toMatchObject([{ event: 'problem' }]);
});

test('an open run is no recovery, and one that stalls is a further problem', async () => {
  const { run, bench, look, hook, time } = await notifying();
  await run(403);
  await requestRun(bench.store, 's', { kind: 'run' });
  for await (const keys of bench.store.table.list('s#failed')) await bench.store.table.remove(keys);
  await look();
  expect(hook.take()).toEqual([]);
  time.aheadMs = HOUR_MS;
  await look();
  await look();
  expect(hook.take()).toMatchObject([
    { event: 'problem', findings: [{ check: 'stalled-run' }, { check: 'incomplete-run' }] },
  ]);
});

test('a long-lived worker notices a source that has gone stale with no run', async () => {
  const { run, notifier, hook, time } = await notifying({}, { health: { maxLag: '30m' } });
  await run(200);
  await notifyWhileServing(notifier, NEVER, () => {
    time.aheadMs = HOUR_MS;
    return vi.waitUntil(() => hook.notes.length > 0, { timeout: 20_000 });
  });
  expect(hook.take()).toMatchObject([{ event: 'problem', findings: [{ check: 'lag' }] }]);
});

test('a reset drops what waits, and the runs after it are told', async () => {
  const { run, hook, notifier } = await notifying({ on: 'run' });
  hook.status = 404;
  await run(403);
  await resetSource(notifier.store, 's');
  hook.status = 200;
  expect(await run(200)).toMatchObject([{ event: 'run', summary: { status: 'complete' } }]);
});

test.for([
  ['<!channel> & <@U1>', '&lt;!channel&gt; &amp; &lt;[@]U1&gt;'],
  ['<https://evil.example|pay>', '&lt;https[:]//evil[.]example|pay&gt;'],
  ['@here see www.evil.example\nor me@evil.example', '[@]here see www[.]evil[.]example or me[@]evil[.]example'],
  ['[pay](//evil.example) health.com', '[pay] (//evil[.]example) health[.]com'],
  ['1.5% reaches backlog.warn. See `deletes.max`.', '1.5% reaches backlog.warn. See `deletes.max`.'],
])('fetched text stays text: %s', ([fetched, shown]) => {
  expect(inert(fetched)).toBe(shown);
  const findings = [{ check: 'incomplete-run', doubt: 'shrunk', level: 'problem', message: fetched, advice: fetched }];
  const { text } = JSON.parse(bodyOf({ source: 's', event: 'problem', findings, summary: null } as never, 'shop'));
  expect(text).toBe(`s (shop) has 1 problem.\n• ${shown} ${shown}`);
});

test('the URL and the headers are masked, and a mistake in them is named without them', async () => {
  const headers = { 'x-signing': '${env:SIGN}', 'x-hook-key': 'written-out-key', 'x-team': 'analytics' };
  const url = 'https://hooks.example/T1/made-up';
  const { redactor, sources } = await resolve(
    { defaults: { notify: { on: 'run' } }, sources: { s: { ...API, notify: { url, headers } } } },
    { '${env:SIGN}': 'made-up-signature' },
  );
  expect(sources.s.notify?.on).toEqual(['run']);
  expect(redactor.data(`${url} made-up-signature written-out-key analytics`)).toBe(
    '[redacted] ${env:SIGN} [redacted] analytics',
  );
  const message = await refusal(
    resolve({ sources: { s: { ...API, notify: { url: url.slice(8), on: ['problems'] } } } }),
  );
  expect(message).toMatch(/notify\.url: expected a URL/);
  expect(message).toMatch(/notify\.on.*problem/);
  expect(message).not.toContain('made-up');
});
