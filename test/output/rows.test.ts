import { expect, test } from 'vitest';
import { parseJson } from '../../shared/base/records/json.js';
import { shardFolders } from '../../shared/output/shard-folder.js';
import { testBench } from '../support/engine.js';
import { titledSite } from '../support/titled-site.js';

const AT = Date.parse('2026-12-25T23:59:59.999Z');
const HOUR = 3_600_000;

test.each([
  [{ kind: 'fetch', every: 'day' }, '{}', 'dt=2026-12-25'],
  [{ kind: 'fetch', every: 'hour' }, '{}', 'dt=2026-12-25/hour=23'],
  [{ kind: 'time', field: 't', everyMs: 24 * HOUR }, '{"t":"2020-03-01T01:00:00+08:00"}', 'dt=2020-02-29'],
  [{ kind: 'time', field: 't', everyMs: 6 * HOUR }, '{"t":1583024400}', 'dt=2020-03-01/hour=00'],
  [{ kind: 'time', field: 't', everyMs: HOUR / 4 }, '{"t":"2020-03-01T01:20:00Z"}', 'dt=2020-03-01/hour=01/minute=15'],
  [{ kind: 'time', field: 't', everyMs: 24 * HOUR }, '{"t":"../../etc"}', 'dt=2026-12-25'],
  [{ kind: 'time', field: 't', everyMs: 24 * HOUR }, '{"t":null}', 'dt=2026-12-25'],
  [{ kind: 'id', field: 'n', every: 1000 }, '{"n":1999}', 'id_from=1000'],
  [{ kind: 'id', field: 'n', every: 1000 }, '{"n":"-1"}', 'id_from=-1000'],
  [{ kind: 'id', field: 'n', every: 10 }, '{"n":9007199254740993}', 'id_from=9007199254740990'],
  [{ kind: 'id', field: 'n', every: 10 }, '{"n":"../x"}', 'id_from=none'],
] as const)('%j puts %s under %s', (by, record, folder) => {
  expect(shardFolders(by, 'UTC')(parseJson(record) as never, AT)).toBe(folder);
});

test("shards go by a record's own field, uncompressed if asked", async () => {
  const shards = { by: { field: 'title', every: 10 }, compression: 'none' };
  const bench = testBench((await titledSite(25, { shards })).source);
  await bench.run();
  const found = (await bench.shards()).map(
    ({ path, rows }) => `${path.split('/')[2]} ${rows} ${path.split('.').pop()}`,
  );
  expect(found.sort()).toEqual(['id_from=0 10 jsonl', 'id_from=10 10 jsonl', 'id_from=20 5 jsonl']);
});

test("a row is the record and _weir, with the record's own _weir kept apart", async () => {
  const site = await titledSite(1, { hooks: { record: (row: object) => ({ ...row, _weir: 'mine', __weir: 'also' }) } });
  const bench = testBench(site.source);
  const { id } = await bench.run();
  const url = `${site.url}/t/0`;
  expect(await bench.rows()).toEqual([
    {
      title: '0',
      __weir: 'mine',
      ___weir: 'also',
      _weir: {
        key: url,
        op: 'insert',
        seq: 1,
        hash: expect.any(String),
        url,
        run: id,
        fetchedAt: expect.stringMatching(/^\d{4}-.*Z$/),
      },
    },
  ]);
});

test('a secret in a URL is sent, and is in no row, failure or log', async () => {
  const secret = 'hush-hush-hush';
  const site = await titledSite({ a: `<h1>${secret}</h1>`, b: '<p>empty</p>' }, { follow: false });
  const start = ['a', 'b'].map((name) => `${site.url}/t/${name}?key=\${env:KEY}`);
  const bench = testBench({ ...site.source, start }, { secrets: { '${env:KEY}': secret } });
  await bench.run();
  expect(site.hits.map(({ url }) => url.searchParams.get('key'))).toEqual([secret, secret]);
  const shown = [await bench.rows(), await bench.failed(), bench.logs];
  for (const part of shown) expect(JSON.stringify(part)).toContain('${env:KEY}');
  expect(JSON.stringify(shown)).not.toContain(secret);
});
