import { expect, test } from 'vitest';
import type { Handler, Hit } from '../support/origin.js';
import { range } from '../support/walk.js';
import { example } from './example.js';

const FROM = 45_000_000;

/** As Firebase does, it answers 200 and `null` for anything that it does not hold. */
function hackerNews(items: Map<number, object>): Handler {
  return (_request, response, { pathname }) => {
    const id = Number(/^\/v0\/item\/(\d+)\.json$/.exec(pathname)?.[1]);
    const body = pathname === '/v0/maxitem.json' ? Math.max(...items.keys()) : items.get(id);
    response.writeHead(200, { 'content-type': 'application/json; charset=utf-8' }).end(JSON.stringify(body ?? null));
  };
}

const idsAsked = (hits: Hit[]) => hits.flatMap(({ path }) => /item\/(\d+)/.exec(path)?.[1] ?? []).map(Number);

test('reads up to maxitem, and then only new ids and those that were null', async () => {
  const items = new Map<number, object>();
  const post = (id: number) => items.set(id, { id, type: 'comment', parent: 1, time: 1_700_000_000, text: `${id}` });
  range(FROM - 5, FROM + 29).forEach(post);
  items.delete(FROM + 27);
  items.set(FROM + 3, { id: FROM + 3, type: 'comment', deleted: true });
  const { run, rows } = await example('hacker-news', hackerNews(items));
  expect(await run()).toMatchObject({ status: 'complete', requests: 31, inserts: 29, counts: { gaps: 1 } });

  [FROM + 27, FROM + 30, FROM + 31].forEach(post);
  const second = await run();
  expect(second).toMatchObject({ status: 'complete', inserts: 3 });
  expect(idsAsked(second.hits).sort()).toEqual([FROM + 27, FROM + 30, FROM + 31]);
  expect((await rows()).map(({ id }) => id).sort()).toEqual(range(FROM, FROM + 31));

  expect((await run()).hits).toMatchObject([{ path: '/v0/maxitem.json' }]);
});
