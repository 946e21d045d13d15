// Replay and preview judge a response as a run does.
import { expect, test } from 'vitest';
import { testBench } from '../../support/engine.js';
import { type Handler, html, reply, serve } from '../../support/origin.js';
import { createProject } from '../../support/project.js';
import { titledSite } from '../../support/titled-site.js';
import { listBench, replay } from '../../support/upkeep.js';

const NAMES = ['oak', 'ash', 'elm', 'fir', 'yew'];
const TWINS = [
  { id: 'K7', country: 'FR' },
  { id: 'K7', country: 'DE' },
];

test.for<[string, Handler | string]>([
  ['a challenge', html('<h1>Moment</h1>', 202)],
  ['a sign-in page', '<h1>Connexion</h1><form><input type="password"></form>'],
  ['JSON', reply('{}', { 'content-type': 'application/json' })],
  ['one text everywhere', '<h1>Entretien</h1><p>Nous revenons bientôt.</p>'],
])('a replay makes no row of %s', async ([, wall]) => {
  const pages = NAMES.map((name) => [name, `<h1>${name}</h1><p>A desk of solid ${name}.</p>`]);
  const site = await titledSite(Object.fromEntries(pages), { archive: true });
  const bench = testBench(site.source);
  await bench.run();
  for (const name of NAMES) site.table[`/t/${name}`] = wall;
  expect(await bench.run()).toMatchObject({ status: 'partial', rows: 0 });
  bench.source = { ...site.source, extract: [{ match: '/t/*', fields: { wood: 'h1' } }] };
  await replay(bench);
  const replayed = (await bench.rows()).slice(NAMES.length);
  expect(replayed.map(({ wood }) => wood).sort()).toEqual(NAMES.toSorted());
});

test('a replay keeps the same one of two records that share a key as the run did', async () => {
  const bench = await listBench([], { key: 'id', archive: true });
  expect(await bench.runWith(TWINS)).toMatchObject({ rows: 1, doubts: [{ kind: 'shared-key' }] });
  expect(await replay(bench)).toMatchObject({ rows: 0, failures: { count: 0 } });
});

test('a preview names a wall, and a key that two records share', async () => {
  const site = await titledSite({ a: '<div id="app"></div><script src="/a.js"></script>' });
  const api = await serve(reply(JSON.stringify(TWINS)));
  const project = createProject({
    sources: { s: site.source, list: { type: 'api', request: { url: api.url }, key: 'id' } },
  });
  const [shell, twins] = await Promise.all([
    project.exits(3, 'preview', 's', `${site.url}/t/a`),
    project.ok('preview', 'list'),
  ]);
  expect(shell.stdout + shell.stderr).toContain('is an empty shell');
  expect(twins.stdout + twins.stderr).toMatch(/share the key "K7".*`country`/);
  expect(twins.stdout).not.toContain('hook');
});
