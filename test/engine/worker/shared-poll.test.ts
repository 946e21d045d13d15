import { expect, test, vi } from 'vitest';
import { site, virtualFleet } from '../../net/hosts/virtual-fleet.js';

const sourcesOf = (count: number) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`s${n}`, site(1)]));

async function idleReads(count: number) {
  const fleet = await virtualFleet('work', { sources: sourcesOf(count), workers: 1 });
  return fleet.play(async () => {
    await fleet.sleep(4_000);
    const read = vi.spyOn(fleet.store.table, 'read');
    await fleet.sleep(8_000);
    return read.mock.calls.length;
  });
}

test('a hundred idle sources are polled no more often in all than ten', async () => {
  const ofTen = await idleReads(10);
  expect(ofTen).toBeGreaterThan(100);
  expect(await idleReads(100)).toBeLessThan(1.2 * ofTen);
});

test("a run among many idle sources starts at once, and does not wait for its source's turn", async () => {
  const fleet = await virtualFleet('work', { sources: sourcesOf(100), workers: 1 });
  await fleet.play(() => fleet.sleep(500).then(() => fleet.run('s99')));
  expect(fleet.times()[0]).toBeLessThan(1_500);
});
