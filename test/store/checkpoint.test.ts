import { expect, test } from 'vitest';
import { type Checkpoint, takeTurn } from '../../shared/store/checkpoint.js';
import { grouping, visitParts } from '../../shared/store/grouping.js';
import { systemRandom } from '../../shared/store/ports/clock.js';
import { memoryBlobs } from '../simulation/memory/blobs.js';
import { type Line, memoryPorts } from '../simulation/memory/ports.js';
import { memoryQueue } from '../simulation/memory/queue.js';
import { memoryTable } from '../simulation/memory/table.js';
import { collect } from '../support/stores.js';

function setUp() {
  const now = () => 0;
  const [table, queue] = [memoryTable({ now, indexLag: now }), memoryQueue({ now })];
  const line: Line = async (_verb, _subject, items, effect) => items.map((item) => effect(item));
  const memory = { table, blobs: memoryBlobs(), queue, deadLetters: queue, pageSize: 1_000 };
  const store = { ...memoryPorts(memory, line, { now, sleep: async () => {} }, systemRandom()), log: () => {} };
  const step = { key: { pk: 's', sk: 'checkpoint' }, folder: 'checkpoints/', signal: new AbortController().signal };
  const turn = (id: string, work: (checkpoint: Checkpoint) => Promise<void>) =>
    takeTurn(store, { ...step, id, turnMs: 1 }, work);
  /** Takes a turn that adds a mark to the state, and gives the marks that it found there. */
  async function mark(id: string, name: string, frozen?: Promise<void>) {
    let found: string[] = [];
    await turn(id, async (checkpoint) => {
      const marks = checkpoint.state<string[]>('marks', []);
      found = [...marks];
      marks.push(name);
      await frozen;
      checkpoint.pause();
    });
    return found;
  }
  const files = async () => (await collect(store.blobs.list('checkpoints/'))).map(({ path }) => path);
  return { store, turn, mark, files };
}

test('a worker that was frozen does not put back an older checkpoint', async () => {
  const { mark, files } = setUp();
  await mark('1', 'a');
  let thaw = () => {};
  const frozen = mark('1', 'late', new Promise((resolve) => (thaw = resolve)));
  await mark('1', 'b');
  await mark('1', 'c');
  thaw();
  expect(await frozen).toEqual(['a']);
  expect(await mark('1', 'd')).toEqual(['a', 'b', 'c']);
  expect(await files()).toHaveLength(1);
});

test("a step does not see an earlier step's state, and its end removes the files of both", async () => {
  const { turn, mark, files } = setUp();
  await mark('1', 'a');
  expect(await mark('2', 'b')).toEqual([]);
  expect(await turn('2', async () => {})).toBe(true);
  expect(await files()).toEqual([]);
});

test('a step begins again if a file of its grouped items is gone', async () => {
  const { store, turn, files } = setUp();
  const seen: string[] = [];
  let mayPause = true;
  const work = async (checkpoint: Checkpoint) => {
    const groups = grouping<string>(store, checkpoint, { name: 'groups', keyOf: (item) => item[0], bufferChars: 1 });
    await checkpoint.once('added', async () => {
      for (const item of ['a1', 'b1', 'a2']) await groups.add([item]);
    });
    if (mayPause) checkpoint.pause();
    await visitParts(checkpoint, 'visited', groups.parts, (items) => items.length > 0 && seen.push(items.join()));
  };
  await turn('1', work);
  mayPause = false;
  await store.blobs.remove((await files()).filter((path) => path.endsWith('/0.json')).slice(0, 1));
  expect(await turn('1', work)).toBe(false);
  expect(await turn('1', work)).toBe(true);
  expect(seen.sort()).toEqual(['a1,a2', 'b1']);
});
