// What the page reads and changes, through the service API's functions, on both back ends.
import { describe, expect, test } from 'vitest';
import { requestRetry } from '../../shared/app/control/failed-tasks.js';
import { requestRetryOf } from '../../shared/app/control/retry-chosen.js';
import { readKeyHistory, readRowPage } from '../../shared/app/read/browse-rows.js';
import { countTasks, readCauses, readTaskPage } from '../../shared/app/read/browse-tasks.js';
import type { Workspace } from '../../shared/app/workspace/workspace.js';
import { readHead } from '../../shared/engine/state/head.js';
import type { Task } from '../../shared/engine/state/task.js';
import { writeTasks } from '../../shared/engine/state/task-table.js';
import { readLines } from '../../shared/output/read-rows.js';
import { weirOf } from '../../shared/output/shard-file.js';
import { compact } from '../../shared/output/upkeep/compact.js';
import type { Store } from '../../shared/store/ports/store.js';
import { useEmulators } from '../support/emulators.js';
import { type Change, commit } from '../support/sealed.js';
import { awsStore, collect, embeddedStore } from '../support/stores.js';

useEmulators();

const on = (store: Store) => ({ existingStore: async () => store }) as unknown as Workspace;

async function pagesOf(workspace: Workspace, limit: number) {
  const lines: string[] = [];
  for (let from: number | null | undefined; from !== null; ) {
    const page = await readRowPage(workspace, 's', { from, limit });
    lines.push(...page.lines);
    from = page.older;
  }
  return lines;
}

async function historyOf(workspace: Workspace, key: string) {
  const seqs = new Set<number>();
  for (let from: number | null | undefined; from !== null; ) {
    const found = await readKeyHistory(workspace, 's', { key, from });
    for (const line of found.lines) seqs.add(weirOf(line).seq);
    from = found.older;
  }
  return [...seqs].sort((a, b) => a - b);
}

describe.each([
  ['embedded', embeddedStore],
  ['AWS', awsStore],
])('%s', (_name, openStore) => {
  test('pages and histories give what a reader from the start finds, also where compacted shards overlap', async () => {
    const store = await openStore();
    const keys = ['a', 'ab', 'line\u2028"break', 'x'.repeat(2000)];
    async function check(): Promise<void> {
      const all = (await collect(readLines(store, 's'))).flat();
      expect(await pagesOf(on(store), 5)).toEqual(all.toReversed());
      for (const key of keys) {
        const own = all.map(weirOf).filter((facts) => facts.key === key);
        expect(await historyOf(on(store), key)).toEqual(own.map(({ seq }) => seq));
      }
    }
    for (let round = 0; round < 4; round++) {
      const changes = keys.slice(0, round + 2).map((key): Change => [key, `{"round":${round}}`]);
      await commit(store, changes, {}, `dt=${round % 2}`);
    }
    await compact(store, 's');
    await check();
    await commit(store, [['a', null]]);
    expect((await readKeyHistory(on(store), 's', { key: 'a' })).state).toBe('deleted');
    await commit(store, [['a', '{}']]);
    await check();
    expect(await readKeyHistory(on(store), 's', { key: 'A' })).toEqual({ state: 'unknown', lines: [], older: null });
  });

  test('tasks are paged and counted, and a retry of one cause leaves the others failed', async () => {
    const store = await openStore();
    const changes = Array.from({ length: 7 }, (_, n) => {
      const [url, error] = [`http://a/${n}?key=secret`, n < 2 ? 'HTTP 403' : `HTTP 500: ${n}`];
      const task = { url, shownUrl: `http://a/${n}`, lane: 'l', walk: 1, depth: 0, state: 'failed', run: 1, error };
      return { id: `t${n}`, old: undefined, task: task as Task };
    });
    await writeTasks(store, { name: 's', source: { traits: {} } }, changes);
    expect(await countTasks(on(store), 's', { cause: 'HTTP 500' })).toBe(5);
    expect(await requestRetryOf(store, 's', { ids: [] })).toBeUndefined();
    await requestRetryOf(store, 's', { cause: 'HTTP 403' });
    expect((await readCauses(on(store), 's', {})).causes).toEqual([
      { cause: 'HTTP 500', failed: 5, waiting: 0 },
      { cause: 'HTTP 403', failed: 0, waiting: 2 },
    ]);
    const { tasks, hasMore } = await readTaskPage(on(store), 's', { skip: 4, limit: 2 });
    expect([tasks.map(({ url }) => url), hasMore]).toEqual([['http://a/6', 'http://a/0'], true]);

    // A retry of everything must not be lost by joining a queued retry of a few.
    await requestRetryOf(store, 's', { ids: ['t2'] });
    await requestRetry(store, 's');
    expect((await readHead(store, 's')).next?.request).toEqual({ kind: 'retry' });
  });
});

test('a key with many rows is searched in parts, and a page reads only the shards that it needs', async () => {
  const store = embeddedStore();
  for (let round = 0; round < 45; round++) await commit(store, [['a', `{"round":${round}}`]]);
  expect(await historyOf(on(store), 'a')).toHaveLength(45);
  const read: string[] = [];
  const get = (path: string) => (read.push(path) > 0 && store.blobs.get(path)) || undefined;
  const page = await readRowPage(on({ ...store, blobs: { ...store.blobs, get } } as Store), 's', { from: 9, limit: 2 });
  expect([page.lines.map((line) => weirOf(line).seq), page.older, read.length]).toEqual([[9, 8], 7, 2]);
});
