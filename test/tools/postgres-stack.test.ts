// The fetcher of a stack, on emulators, and its way to a real PostgreSQL. test/stack/cases/load.ts deploys one.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { loadingHandler } from '../../functions/loader.js';
import type { Diagnosis } from '../../shared/app/doctor/probe.js';
import { waysToConnect } from '../../shared/deliver/load/drivers/postgres-tls.js';
import type { LoadNote } from '../../shared/deliver/load/notes.js';
import { readLoadCost } from '../../shared/engine/state/spending.js';
import { lastCommit } from '../../shared/output/shard-index.js';
import { erase } from '../../shared/output/upkeep/erase.js';
import { changeRow } from '../../shared/store/change-row.js';
import { loadNoteKey } from '../../shared/store/layout.js';
import { loading, order } from '../deliver/load/contract.js';
import { deploy } from '../functions/deployment.js';
import { useEmulators } from '../support/emulators.js';
import { reply, serve } from '../support/origin.js';
import { lambdaContext, sqsEvent } from '../support/poller.js';
import { type Postgres, startPostgres } from '../support/postgres.js';
import { scratchFolder } from '../support/stores.js';

const endpoints = useEmulators();
const [TICK, SCHEDULE, LOAD] = ['{"type":"keep","source":"s"}', '{"type":"keep"}', '{"type":"load","destination":"d"}'];

let server: Postgres;
beforeAll(async () => {
  server = await startPostgres();
});
afterAll(() => server.close());

async function stack(url: string) {
  const { store, logs } = await deploy(endpoints);
  const s = { type: 'api', request: { url: (await serve(reply('[]'))).url }, key: 'id' };
  const destinations = { d: { type: 'postgres', url, schema: 'raw' }, file: { type: 'duckdb', path: 'never.duckdb' } };
  const handler = loadingHandler({ name: 'test', sources: { s }, destinations });
  const handle = async (body: string) =>
    expect(await handler(sqsEvent([body]), lambdaContext())).toEqual({ batchItemFailures: [] });
  /** Handles the message, and then those that it led to, which it gives. */
  async function wake(body: string) {
    await handle(body);
    const sent = await store.queue.receive({ max: 10, hideForMs: 600_000 });
    for (const message of sent) await handle(message.body);
    return sent.map((message) => message.body);
  }
  return { ...loading({ type: 'postgres', url }, {}, store), logs, handler, handle, wake };
}

async function lockTable(url: string) {
  const holder = new pg.Client(url);
  await holder.connect();
  onTestFinished(() => holder.end());
  await holder.query('BEGIN; LOCK TABLE raw.s');
  const waiting = "SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()";
  const untilBlocked = () =>
    vi.waitFor(async () => expect(await loading({ type: 'postgres', url }).sql(waiting)).toHaveLength(1), 60_000);
  return { untilBlocked, release: () => holder.query('COMMIT') };
}

test('a keeper asks for a load, and the schedule catches up after an outage with no new commit', async () => {
  const { store, seal, keys, wake, logs } = await stack(await server.newDatabase());
  const health = () => logs.findLast((line) => 'DestinationBehind' in line)?.DestinationBehind;
  expect(await wake(TICK)).toEqual([]);
  await seal(order(1), order(2));
  expect(await wake(TICK)).toEqual([LOAD]);
  expect(await keys()).toBe('1 2');
  expect([await wake(SCHEDULE), health()]).toEqual([[], 0]);
  const cost = await readLoadCost(store, 's', (await lastCommit(store, 's'))?.value.run ?? '');
  expect(cost?.usage).toMatchObject({ lambdaInvocations: 1, s3Reads: 2 });

  await server.stop();
  await seal(order(3));
  await erase(store, 's', ['1']);
  expect(await wake(TICK)).toEqual([LOAD]);
  await server.start();
  expect([await wake(SCHEDULE), health()]).toEqual([[], 1]);
  await changeRow<LoadNote>(
    store,
    loadNoteKey('s', 'd'),
    (note) => note?.trouble && { ...note, trouble: { ...note.trouble, at: 0 } },
  );
  expect(await wake(SCHEDULE)).toEqual([LOAD]);
  expect(await keys()).toBe('2 3');
  expect([await wake(SCHEDULE), health()]).toEqual([[], 0]);
});

test('one fetcher loads at a time, and asks again for what was sealed meanwhile', async () => {
  const url = await server.newDatabase();
  const { store, seal, keys, wake, handle } = await stack(url);
  await seal(order(1));
  await wake(TICK);
  await seal(order(2));
  const lock = await lockTable(url);
  const first = handle(LOAD);
  await lock.untilBlocked();
  await seal(order(3));
  expect([await wake(TICK), await wake(LOAD)]).toEqual([[], []]);
  await lock.release();
  await first;
  expect(await keys()).toBe('1 2');
  const next = async () => (await store.queue.receive({ max: 1, hideForMs: 600_000 }))[0]?.body;
  await expect.poll(next, { timeout: 60_000 }).toBe(LOAD);
});

test('a transaction that would outlast the function is broken off, and leaves nothing', async () => {
  const url = await server.newDatabase();
  const { seal, load, loads, keys } = loading({ type: 'postgres', url });
  await loads(order(1));
  await seal(order(2));
  const [lock, cutOff] = [await lockTable(url), new AbortController()];
  const blocked = load({ cutOff: cutOff.signal });
  await lock.untilBlocked();
  cutOff.abort();
  expect(await blocked).toMatchObject({ status: 'failed', error: expect.stringContaining('rolled back') });
  await lock.release();
  expect(await keys()).toBe('1');
  expect(await load()).toMatchObject({ status: 'loaded', rows: 1 });
});

test('the doctor names a right that is missing, and a server that cannot be reached', async () => {
  await server.query('CREATE ROLE guest LOGIN');
  async function diagnosis(url: string) {
    const diagnoses = (await (await stack(url)).handler({ doctor: true }, lambdaContext())) as Diagnosis[];
    return diagnoses.filter(({ check }) => check === 'destination');
  }
  expect(await diagnosis(server.url)).toMatchObject([
    { subject: 'd', status: 'ok', message: expect.stringContaining('without TLS') },
  ]);
  expect((await diagnosis(server.url.replace('weir@', 'guest@')))[0].message).toContain('needs CREATE on the database');
  await server.stop();
  expect((await diagnosis(server.url))[0].remedy).toContain('aws.vpc');
  await server.start();
  expect(await server.query("SELECT FROM pg_namespace WHERE nspname = 'raw'")).toEqual([]);
});

test('TLS is verified by default away from this machine, and each sslmode means what it does to psql', async () => {
  const sslOf = async (host: string) => (await waysToConnect(`postgres://u@${host}/db`, undefined))[0].ssl;
  expect(await sslOf('localhost')).toBe(false);
  expect(await sslOf('127.0.0.1.example')).toMatchObject({ rejectUnauthorized: true, ca: undefined });
  expect(await sslOf('a.b.eu-west-1.rds.amazonaws.com')).toMatchObject({ ca: expect.any(Array) });

  const errorOf = async (query: string, ca?: string) =>
    (await loading({ type: 'postgres', url: `${server.url}?${query}`, ca }).load())?.error;
  expect(await errorOf('sslmode=prefer')).toBeUndefined();
  expect(await errorOf('sslmode=require')).toContain('sslmode=disable');
  expect(await errorOf('sslmode=requird')).toContain('sslmode must be');

  const folder = scratchFolder();
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=db';
  execFileSync('openssl', request.split(' '), { cwd: folder, stdio: 'ignore' });
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(folder, name), 'utf8'));
  await server.useTls(key, cert);
  expect(await errorOf('sslmode=require')).toBeUndefined();
  expect(await errorOf('sslmode=verify-full')).toContain('not trusted');
  expect(await errorOf('sslmode=verify-ca', cert)).toBeUndefined();
  expect(await errorOf(`sslmode=verify-ca&sslrootcert=${join(folder, 'cert')}`)).toBeUndefined();
  expect(await errorOf('', cert)).toMatch(/not trusted.*127\.0\.0\.1/);
});
