import { afterEach, expect, test, vi } from 'vitest';
import { fetcherHandler } from '../../functions/fetcher.js';
import { warmEngine } from '../../functions/warm-engine.js';
import { workingTime } from '../../functions/working-time.js';
import { requestRun } from '../../shared/engine/runs/run-requests.js';
import { readHead } from '../../shared/engine/state/head.js';
import { ENVIRONMENT } from '../../shared/store/backends/aws/layout.js';
import { SECRET_CACHE_MS } from '../../shared/store/backends/aws/secrets.js';
import { useEmulators } from '../support/emulators.js';
import { type Fault, jsonError, jsonReply } from '../support/fault-proxy.js';
import { serve } from '../support/origin.js';
import { lambdaContext, sqsEvent } from '../support/poller.js';
import { answerSecrets } from '../support/secret-server.js';
import { deploy } from './deployment.js';
import { treeConfig, treePages } from './tree-site.js';

const endpoints = useEmulators();
const keep = (source: string) => JSON.stringify({ type: 'keep', source });

afterEach(() => void vi.useRealTimers());

async function configWith(options = {}) {
  return treeConfig((await serve(treePages(1))).url, options);
}

test('a message that makes no sense is logged and dropped', async () => {
  const { logs } = await deploy(endpoints);
  const bodies = ['not json', 'null', '[]', '{"type":"lane"}', '{"type":"other"}', '\uFFFE', keep('removed')];
  const response = await fetcherHandler(await configWith())(sqsEvent(bodies), lambdaContext());
  expect(response).toEqual({ batchItemFailures: [] });
  expect(logs.filter(({ level }) => level === 'WARN')).toHaveLength(bodies.length);
});

test('only the record that failed comes again, and its error is logged with no secret', async () => {
  const { store, proxy, logs } = await deploy(endpoints);
  answerSecrets(proxy, { '/token': 'hunter2-hunter2' });
  const config = await configWith({ auth: { type: 'bearer', token: '${ssm:/token}' } });
  const handler = fetcherHandler({ ...config, sources: { ...config.sources, broken: config.sources.tree } });
  await requestRun(store, 'tree', { kind: 'run' });
  const denyBroken: Fault = ({ body, forward }) =>
    body.includes('broken#')
      ? jsonReply({ __type: 'AccessDeniedException', message: 'hunter2-hunter2' }, 400)
      : forward();
  proxy.inject('*', denyBroken, Infinity);

  const context = lambdaContext();
  const response = await handler(sqsEvent([keep('tree'), keep('broken'), 'not json']), context);
  expect(response).toEqual({ batchItemFailures: [{ itemIdentifier: '1' }] });
  expect(logs.filter(({ level }) => level === 'ERROR')).toMatchObject([
    { messageId: '1', requestId: context.awsRequestId, error: expect.stringContaining('AccessDeniedException') },
  ]);
  expect(JSON.stringify(logs)).not.toContain('hunter2');
});

test('a start that failed is tried again by the next invocation', async () => {
  const { proxy } = await deploy(endpoints);
  const secrets = {};
  answerSecrets(proxy, secrets);
  vi.stubEnv(ENVIRONMENT.envPrefix, '/weir/env');
  const handler = fetcherHandler(await configWith({ auth: { type: 'bearer', token: '${env:TOKEN}' } }));
  const invoke = () => handler(sqsEvent([keep('tree')]), lambdaContext());
  await expect(invoke()).rejects.toThrow(/sources.tree.auth.token.*\$\{env:TOKEN\} is not set/);
  secrets['/weir/env/TOKEN'] = 'there-now';
  expect(await invoke()).toEqual({ batchItemFailures: [] });
});

test('a warm engine is kept until a secret of its config changes', async () => {
  const { proxy } = await deploy(endpoints);
  const secrets: Record<string, string | Fault> = { token: 'first' };
  answerSecrets(proxy, secrets);
  const current = warmEngine({ raw: await configWith({ auth: { type: 'bearer', token: '${secret:token}' } }) });
  const later = () => {
    vi.setSystemTime(Date.now() + SECRET_CACHE_MS);
    return current();
  };

  const first = await current();
  expect(await current()).toBe(first);
  expect(proxy.calls).toHaveLength(1);
  expect(await later()).toBe(first);
  secrets.token = jsonError('AccessDeniedException');
  expect(await later()).toBe(first);
  secrets.token = 'second';
  expect((await later()).config.sources.tree.auth).toMatchObject({ token: 'second' });
});

test.each([
  [[30_000, 5000], 900_000, 810_000],
  [[600_000], 900_000, 240_000],
  [[30_000], 60_000, 12_000],
])('with time-outs of %j and %i ms left, requests start for %i ms', (timeouts, remaining, expected) => {
  const sources = Object.fromEntries(timeouts.map((timeout) => [`s${timeout}`, { timeout }]));
  expect(workingTime({ config: { sources } }, remaining)).toBe(expected);
});

test('the five-minute message sends a tick for each source that has work, and takes no step of a run', async () => {
  const { store } = await deploy(endpoints);
  const config = await configWith();
  const { tree } = config.sources;
  const handler = fetcherHandler({ ...config, sources: { a: tree, b: tree, idle: tree } });
  for (const source of ['a', 'b'])
    await requestRun({ ...store, queue: { send: async () => {} } }, source, { kind: 'run' });
  await handler(sqsEvent(['{"type":"keep"}']), lambdaContext());
  const sent = await store.queue.receive({ max: 10, hideForMs: 60_000 });
  expect(sent.map(({ body }) => JSON.parse(body).source).sort()).toEqual(['a', 'b']);
  expect((await readHead(store, 'a')).open?.phase).toBe('requested');
});
