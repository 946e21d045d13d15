import { expect, test } from 'vitest';
import { reply, serve } from '../../support/origin.js';
import { createProject } from '../../support/project.js';
import { NO_RETRIES } from '../../support/titled-site.js';

const day = (n: number) => `2024-01-0${n}T00:00:00.000Z`;

async function orders() {
  const rows = [1, 2, 3].map((id) => ({ id, updated: day(id) }));
  const origin = await serve((request, response, url) => {
    const since = Date.parse(url.searchParams.get('since') ?? day(1));
    reply(JSON.stringify(rows.filter(({ updated }) => Date.parse(updated) >= since)))(request, response, url);
  });
  const incremental = { field: 'updated', param: 'since', lookback: '0s' };
  const source = { type: 'api', request: { url: origin.url }, incremental, rate: 'unlimited', retry: NO_RETRIES };
  const project = createProject({ sources: { s: source } });
  /** Runs, and gives the time that the run asked from. */
  const askedFrom = async () => {
    await project.ok('run');
    const since = origin.hits.at(-1)?.url.searchParams.get('since');
    return since && new Date(since).toISOString();
  };
  return { rows, origin, project, askedFrom };
}

test('a cursor is shown, set, restored, cleared and rebuilt, and no row is repeated', async () => {
  const { project, askedFrom } = await orders();
  const [first] = await project.json('run');
  const [shown] = await project.json('cursor', 'show');
  expect(JSON.stringify(shown.cursor)).toContain(day(3));

  await project.ok('cursor', 'set', 's', day(2));
  expect(await askedFrom()).toBe(day(2));
  await project.ok('cursor', 'set', 's', '--clear');
  expect(await project.json('cursor', 'set', 's', '--run', first.id)).toEqual([shown]);
  await project.ok('cursor', 'set', 's', '--clear');
  await project.ok('cursor', 'rebuild', 's');
  expect(await askedFrom()).toBe(day(3));

  const moves = (await project.json('cursor', 'history')).map(({ by }) => (/^\d/.test(by) ? 'run' : by));
  expect(moves).toEqual(['run', 'rebuild', 'set', 'set', 'set', 'run', 'set', 'run']);
  expect(project.rows('s')).toHaveLength(3);
  expect((await project.exits(2, 'cursor', 'set', 's', 'soon')).stderr).toContain('soon');
});

test('a backfill leaves the cursor alone, --full reports what it had missed, and bad bounds are refused', async () => {
  const { rows, origin, project } = await orders();
  await project.ok('run');
  const before = await project.json('cursor', 'show');
  rows.push({ id: 4, updated: day(4) });
  expect(await project.json('run', '--from', day(2))).toMatchObject([{ mode: 'backfill', rows: 1 }]);
  expect(await project.json('cursor', 'show')).toEqual(before);

  rows.push({ id: 5, updated: day(1) });
  expect(await project.json('run', '--full')).toMatchObject([{ mode: 'full', rows: 1, counts: { missed: 1 } }]);

  const asked = origin.hits.length;
  expect((await project.exits(2, 'run', '--from', 'yesterday')).stderr).toContain('yesterday');
  expect(origin.hits).toHaveLength(asked);
});
