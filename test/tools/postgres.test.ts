import { readFileSync } from 'node:fs';
import pg from 'pg';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { destinationContract, loading, order, type Place } from '../deliver/load/contract.js';
import { runKills } from '../kills/run-kills.js';
import { serve } from '../support/origin.js';
import { type Postgres, queryPostgres, startPostgres } from '../support/postgres.js';
import { CLI, createProject } from '../support/project.js';

let server: Postgres;
beforeAll(async () => {
  server = await startPostgres();
});
afterAll(() => server.close());

const newPlace = async () => ({ type: 'postgres', url: await server.newDatabase() }) satisfies Place;

destinationContract(newPlace);

test("a user's view stops neither a load nor a reload, and is never dropped", async () => {
  const place = await newPlace();
  const { store, load, loads, sql, select } = loading(place);
  await loads([1, '{"total":10}']);
  await sql('CREATE VIEW totals AS SELECT total FROM raw.s');
  const result = await loads([2, '{"total":1.5}'], [3, '{"total":2.0}']);
  expect(result?.warnings).toEqual([expect.stringContaining('s.total cannot widen')]);
  expect(await select('total, total__text')).toEqual([
    ['10', null],
    [null, '1.5'],
    ['2', null],
  ]);
  expect(await load({ reload: true })).toMatchObject({ status: 'loaded', rows: 3 });
  expect((await loading(place, { mode: 'history' }, store).load({ reload: true }))?.error).toContain(
    'view totals depends on',
  );
  expect(await sql('SELECT sum(total) FROM totals')).toEqual([['12']]);
  await sql('DROP VIEW totals');
  await load({ reload: true });
  expect((await select('total')).join(' ')).toBe('10 1.5 2.0');
});

test('a user who owns only the schema can load, and two first loads may race', async () => {
  const place = await newPlace();
  await loading(place).sql('CREATE ROLE loader LOGIN', 'CREATE SCHEMA raw AUTHORIZATION loader');
  const { seal, load, keys } = loading({ ...place, url: place.url.replace('weir@', 'loader@') });
  await seal(order(1));
  expect((await Promise.all([load(), load(), load()])).map((result) => result?.error)).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
  expect(await keys()).toBe('1');
});

test('a lock outlasts no deadline, and a server that stops under a load loses nothing', async () => {
  const place = await newPlace();
  const { store, seal, load, loads, keys } = loading(place);
  await loads(order(1));
  await seal(order(2));
  const holder = new pg.Client(place.url).on('error', () => {});
  await holder.connect();
  onTestFinished(() => holder.end());
  await holder.query('BEGIN; LOCK TABLE raw.s');
  const clock = { ...store.clock, now: () => 0 };
  expect((await load({ deadline: 1_000 }, { ...store, clock }))?.error).toMatch(/timeout/);

  const blocked = load();
  const waiting = "SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock'";
  await vi.waitFor(async () => expect(await server.query(waiting)).toHaveLength(1), { timeout: 60_000 });
  await server.stop();
  expect(await blocked).toMatchObject({ status: 'failed', rows: 0 });
  expect((await load())?.error).toContain('ECONNREFUSED');
  await server.start();
  expect(await load()).toMatchObject({ status: 'loaded', rows: 1 });
  expect(await keys()).toBe('1 2');
});

test('the recipe keeps a dbt model right through `run`, an outage, `serve` and `erase`', async () => {
  const item = (quantity: number, unitPrice: number) => ({ quantity, unitPrice });
  const orders = [
    { id: 1, address: { city: 'Bern' }, lineItems: [item(2, 0.1), item(1, 0.1)] },
    { id: 2, address: { city: 'Lyon' }, lineItems: [item(1, 5)] },
  ];
  const api = await serve((_request, response, url) => {
    const at = Number(url.searchParams.get('cursor'));
    const page = { data: orders.slice(at, at + 1), next: at + 1 < orders.length ? String(at + 1) : null };
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(page));
  });
  const url = await server.newDatabase();
  const project = createProject(undefined, { SHOP_TOKEN: 'a-shop-token', WAREHOUSE_URL: url });
  const read = (name: string) => readFileSync(`examples/warehouse/${name}`, 'utf8');
  project.write('weir.config.yaml', read('weir.config.yaml').replace('https://shop.example/api', api.url));
  const model = read('models/revenue_by_city.sql').replace(/{{ source\('weir', '(\w+)'\) }}/g, 'raw.$1');
  const revenue = async () => (await queryPostgres(url, 'TABLE revenue ORDER BY 1')).flatMap(Object.values).join(' ');

  expect((await project.ok('run')).stderr).toContain('orders -> warehouse: loaded 2 rows');
  await queryPostgres(url, `CREATE VIEW revenue AS ${model}`);
  expect(await revenue()).toBe('Bern 0.3 Lyon 5');

  orders[1].lineItems.push(item(1, 2.5));
  project.env.WAREHOUSE_URL = url.replace('weir@', 'stranger:a-long-password@').replace(/\w+$/, 'a-long-password');
  const { stderr } = await project.exits(3, 'run');
  expect(stderr).toMatch(/warehouse: failed: .*\n.*weir load warehouse/);
  expect(stderr).not.toContain('a-long-password');

  project.env.WAREHOUSE_URL = url;
  const serving = project.start('serve');
  await vi.waitFor(async () => expect(await revenue()).toBe('Bern 0.3 Lyon 7.5'), { timeout: 60_000 });
  serving.child.kill('SIGTERM');
  expect((await serving.done).code).toBe(143);
  await project.ok('erase', 'orders', '1');
  expect(await revenue()).toBe('Lyon 7.5');
});

test('a few kills lose and repeat no row of a table', async () => {
  const report = await runKills({ cli: CLI, kills: 4, seed: 1, database: await server.newDatabase() });
  expect(report).toMatchObject({ kills: 4, lost: [], repeated: [], faults: [] });
  expect(report.tableRows).toBeGreaterThan(800);
});
