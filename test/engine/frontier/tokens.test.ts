// However often a message is sent again, only the first copy to arrive does anything.
import { expect, test } from 'vitest';
import { AWS_TUNING } from '../../../shared/engine/context/tuning.js';
import { leaseLane, listLanes, releaseLane, reviveLanes } from '../../../shared/engine/frontier/lanes.js';
import { takeTick, wakeKeeperBy } from '../../../shared/engine/runs/ticks.js';
import { changeRow } from '../../../shared/store/change-row.js';
import { laneKey } from '../../../shared/store/layout.js';
import { newLease } from '../../../shared/store/lease.js';
import { systemRandom } from '../../../shared/store/ports/clock.js';
import { memoryBlobs } from '../../simulation/memory/blobs.js';
import { memoryPorts } from '../../simulation/memory/ports.js';
import { memoryQueue } from '../../simulation/memory/queue.js';
import { memoryTable } from '../../simulation/memory/table.js';
import { EPOCH } from '../../simulation/scheduler.js';

function stalledQueue() {
  let time = EPOCH;
  const now = () => time;
  const queue = memoryQueue({ now });
  const table = memoryTable({ now, indexLag: () => 0 });
  const store = memoryPorts(
    { table, queue, blobs: memoryBlobs(), deadLetters: queue, pageSize: 100 },
    async (_verb, _subject, items, effect) => items.map((item) => effect(item)),
    { now, sleep: async () => {} },
    systemRandom(),
  );
  const ports = { ...store, worker: { id: 'w', isDead: () => false }, tuning: AWS_TUNING };
  return {
    ports,
    sent: () => queue.waiting().map((body) => JSON.parse(body)),
    async everyTenSeconds(minutes: number, act: () => Promise<void>) {
      for (const end = time + minutes * 60_000; time < end; time += 10_000) await act();
    },
    /** Whether the message won the lane. The lane is then queued again. */
    async deliver(message) {
      const lease = newLease(ports);
      if (!(await leaseLane(ports, message, lease))) return false;
      await releaseLane(ports, 's', 'l', lease, { next: 'more' });
      return true;
    },
  };
}

test.each(['oldest', 'newest'])(
  "of a waiting lane's messages only one works it, if the %s comes first",
  async (first) => {
    const { ports, sent, everyTenSeconds, deliver } = stalledQueue();
    await changeRow(ports, laneKey('s', 'l'), () => ({ host: 'a.test' }));
    await everyTenSeconds(5, async () => reviveLanes(ports, 's', await listLanes(ports, 's')));
    const copies = first === 'oldest' ? sent() : sent().reverse();
    const won: boolean[] = [];
    for (const copy of copies) won.push(await deliver(copy));
    expect(won).toEqual([true, false, false, false]);
    expect(sent()).toHaveLength(copies.length + 1);
    expect(await deliver(sent().at(-1))).toBe(true);
  },
);

test('a message of 0.1.0 works a row of 0.1.0, and its copies do not', async () => {
  const { ports, deliver } = stalledQueue();
  await changeRow(ports, laneKey('s', 'l'), () => ({ host: 'a.test', queuedAt: EPOCH, nudges: 2 }));
  const message = { type: 'lane', source: 's', lane: 'l' };
  expect([await deliver(message), await deliver(message)]).toEqual([true, false]);
});

test('a late tick is sent again ever less often, and the oldest copy still wakes the keeper', async () => {
  const { ports, sent, everyTenSeconds } = stalledQueue();
  await everyTenSeconds(10, () => wakeKeeperBy(ports, 's', ports.clock.now()));
  const taken: boolean[] = [];
  for (const { tick } of sent()) taken.push(await takeTick(ports, 's', tick));
  // They were sent after 0, 10, 30, 70, 150, 310 and 550 seconds.
  expect(taken).toEqual([true, false, false, false, false, false, false]);
});
