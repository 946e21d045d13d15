import { cpSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { listShards } from '../../shared/output/shard-index.js';
import { CLI } from '../support/project.js';
import { commit, keyed } from '../support/sealed.js';
import { collect, embeddedStore, scratchFolder } from '../support/stores.js';
import { auditor } from './audit.js';
import { runKills } from './run-kills.js';

test('a few kills lose and repeat no row', async () => {
  const report = await runKills({ cli: CLI, kills: 4, seed: 1 });
  expect(report).toMatchObject({ kills: 4, lost: [], repeated: [], faults: [] });
  expect(report.rows).toBeGreaterThan(400);
});

describe('the audit', () => {
  const OWED = ['1 insert 1', '2 insert 1', '3 insert 1', '4 insert 1'];

  /** `last` is the shard that holds key 4 alone. */
  async function sealed(owed = OWED) {
    const root = scratchFolder();
    const store = embeddedStore(root);
    await commit(store, keyed(...OWED.map(() => '{"version":1}')));
    const { audit } = auditor(root, 's', owed);
    return { audit, last: join(root, (await collect(listShards(store, 's')))[1].path) };
  }

  test('misses a row that was owed, once the runs are complete', async () => {
    const { audit } = await sealed([...OWED, '4 update 2']);
    expect(audit({ settled: false })).toEqual({ rows: 4, lost: [], repeated: [], faults: [], doubled: 0 });
    expect(audit({ settled: true }).lost).toEqual(['4 update 2']);
  });

  test('misses a row that it has seen, at once', async () => {
    const { audit, last } = await sealed();
    audit({ settled: false });
    rmSync(last);
    expect(audit({ settled: false }).lost).toEqual(['4 insert 1']);
  });

  test('finds a row twice, which only a rewrite excuses', async () => {
    const { audit, last } = await sealed();
    cpSync(last, `${last}.again`);
    expect(audit({ settled: true }).repeated).toEqual(['4 insert 1']);
    expect(audit({ settled: false, rewriting: true })).toMatchObject({ repeated: [], doubled: 1 });
  });

  test('finds half a shard, and a row that the origin never served', async () => {
    const { audit, last } = await sealed(OWED.slice(1));
    truncateSync(last, 20);
    expect(audit({ settled: false }).faults.join('\n')).toMatch(/no whole shard.*never made the change "1 insert 1"/s);
  });
});
