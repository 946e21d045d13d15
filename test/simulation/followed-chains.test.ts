import { expect, test } from 'vitest';
import { LOST_TO_FAIL } from '../../shared/engine/state/task.js';
import { type TaskRow, visitTasks } from '../../shared/engine/state/task-table.js';
import type { Answer } from './origins/answer.js';
import { createRig } from './rig.js';

const PAGES = 60;
const CHAIN = {
  type: 'api',
  request: { url: 'http://a.test/list' },
  records: 'data',
  paginate: { type: 'token', path: 'next', param: 'after' },
};
const NUMBERS = Array.from({ length: PAGES }, (_, n) => n);
const INSERTS = NUMBERS.map((n) => `insert ${n}`);

const page = (data: object[], next: unknown): Answer => ({ status: 200, body: JSON.stringify({ data, next }) });

/** Page `n` holds the record `n`, unless `instead` answers for it. */
async function chainRig(options: object = {}, instead?: (n: number, times: number) => Answer | false) {
  const asked: number[] = [];
  const rig = await createRig({ ...CHAIN, ...options }, ({ searchParams }) => {
    const n = Number(searchParams.get('after') ?? 0);
    asked.push(n);
    return instead?.(n, asked.filter((other) => other === n).length) || page([{ id: n }], n + 1 < PAGES ? n + 1 : null);
  });
  async function tasks() {
    const all: TaskRow[] = [];
    await visitTasks(rig.store, 's', (rows) => all.push(...rows));
    return new Map(all.map((row) => [Number(new URL(row.value.url).searchParams.get('after') ?? 0), row]));
  }
  // The clock stands still, so staged objects are sealed in any order.
  const rows = async () => (await rig.rows()).sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
  return { ...rig, asked, tasks, rows };
}

test('a batch follows a chain further the longer it is, and each page is asked for once', async () => {
  const rig = await chainRig();
  await rig.start();
  const thaw = await rig.freezeAt(/^GET .*after=57$/);
  const [leader] = [...(await rig.tasks())].filter(([, { value }]) => value.state !== 'done').map(([n]) => n);
  expect(leader).toBe(52);
  const followed = [...(await rig.tasks())].filter(([, { value }]) => 'followed' in value).map(([n]) => n);
  expect([Math.min(...followed), followed.length]).toEqual([10, 30]);
  await thaw();
  await rig.idle();
  expect([rig.asked, await rig.rows()]).toEqual([NUMBERS, INSERTS]);
});

test('a chain is whole after its worker dies having stored only some of its followers', async () => {
  const rig = await chainRig();
  await rig.start();
  // Page 41 leads pages 42 to 45. Their worker stops for good after its next write of tasks.
  const thaw = await rig.freezeAt(/^GET .*after=44$/);
  const dying = rig.freezeAt(/^after write s#t/);
  void thaw();
  await dying;
  const lost = (await rig.tasks()).get(44) as TaskRow;
  expect(lost.value).toMatchObject({ followed: true });
  await rig.store.table.remove([lost]);
  await rig.idle();
  expect(rig.asked.filter((n) => n === 44)).toHaveLength(2);
  expect(await rig.rows()).toEqual(INSERTS);
});

test('a follower that fails keeps its tries, and the pages before it are not read again', async () => {
  const rig = await chainRig({ retry: { server: ['1s'], tiers: [] } }, (n) => n === 44 && { status: 500 });
  expect(await rig.run()).toMatchObject({ status: 'partial', successes: 44 });
  expect([rig.asked, await rig.rows()]).toEqual([[...NUMBERS.slice(0, 45), 44], INSERTS.slice(0, 44)]);
});

test('a budget stops a chain among its followers, and the next run goes on from there', async () => {
  const rig = await chainRig({ budget: { requests: 44 } });
  await rig.run();
  expect(rig.asked).toEqual(NUMBERS.slice(0, 44));
  expect(await rig.run()).toMatchObject({ status: 'complete' });
  expect([rig.asked, await rig.rows()]).toEqual([NUMBERS, INSERTS]);
});

test('of two pages that one batch reads in the same millisecond, the later wins', async () => {
  const edits = (n: number) => n >= 42 && n <= 44 && page([{ id: 'a', v: n }], n + 1);
  const rig = await chainRig({ conflicts: 'last' }, edits);
  await rig.run();
  expect((await rig.rows()).filter((row) => row.includes(' a '))).toEqual(['insert a 44']);
});

test('a token that the server steps through is never followed, since its pages cannot be asked for again', async () => {
  let n = 0;
  const rig = await chainRig({}, () => page(n < PAGES ? [{ id: n++ }] : [], 1));
  await rig.start();
  await rig.until(async () => (await rig.head()).open?.phase === 'working');
  await rig.freezeAt(/^after scan/, 'closing');
  const rows: TaskRow[] = [];
  await visitTasks(rig.store, 's', (some) => rows.push(...some));
  expect(rows.map(({ value }) => 'followed' in value)).toEqual(Array(PAGES + 1).fill(false));
});

test('a page that kills its workers kills only one of them as a follower', async () => {
  const rig = await chainRig();
  await rig.start();
  // Page 41 leads pages 42 to 45.
  for (let deaths = 0; deaths < 1 + LOST_TO_FAIL; deaths++) await rig.freezeAt(/^GET .*after=45$/);
  await rig.idle();
  expect((await rig.tasks()).get(45)?.value.state).toBe('failed');
  expect(rig.asked).toEqual([...NUMBERS.slice(0, 45), 41, 42, 43, 44]);
  expect(await rig.rows()).toEqual(INSERTS.slice(0, 45));
});

test('a chain is followed again once it is past the pages that a dead worker may have read', async () => {
  const rig = await chainRig();
  await rig.start();
  await rig.freezeAt(/^GET .*after=45$/);
  await rig.freezeAt(/^GET .*after=58$/);
  const followed = [...(await rig.tasks())].filter(([n, { value }]) => n > 40 && 'followed' in value).map(([n]) => n);
  expect(Math.min(...followed)).toBe(47);
});

test('a list starts over if a dead worker may have followed it to where the server steps through one token', async () => {
  let place = 44;
  const rig = await chainRig({}, (n) => {
    if (n === 0) place = 44;
    return n === 44 && page(place < PAGES ? [{ id: place++ }] : [], 44);
  });
  await rig.start();
  const thaw = await rig.freezeAt(/^GET .*after=44$/);
  const dying = rig.freezeAt(/^put /);
  void thaw();
  await dying;
  await rig.idle();
  expect(await rig.rows()).toEqual(INSERTS);
});
