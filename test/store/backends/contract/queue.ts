import { describe, expect, test } from 'vitest';
import type { Incoming, Queue } from '../../../../shared/store/ports/queue.js';
import type { Store } from '../../../../shared/store/ports/store.js';
import { numbered } from './table.js';

const MAX_EMPTY_RECEIVES = 50;

export const send = (queue: Queue, bodies: string[]) => queue.send(bodies.map((body) => ({ body })));
export const bodiesOf = (messages: Incoming[]) => messages.map(({ body }) => body).sort();

export async function take(queue: Queue, count: number, hideForMs = 60_000): Promise<Incoming[]> {
  const taken: Incoming[] = [];
  for (let empty = 0; taken.length < count && empty < MAX_EMPTY_RECEIVES; ) {
    const messages = await queue.receive({ max: count - taken.length, hideForMs });
    taken.push(...messages);
    if (messages.length === 0) empty++;
  }
  return taken;
}

export function queueContract(open: () => Promise<Store>): void {
  describe('queue', () => {
    test('delivers more messages than fit one call, and no more at once than asked for', async () => {
      const { queue } = await open();
      await queue.send([]);
      await queue.remove([]);
      await send(queue, numbered(37));
      expect(await queue.receive({ max: 0, hideForMs: 60_000 })).toEqual([]);
      const first = await queue.receive({ max: 3, hideForMs: 60_000 });
      expect(first.length).toBeLessThanOrEqual(3);
      expect(bodiesOf([...first, ...(await take(queue, 37 - first.length))])).toEqual(numbered(37));
    });

    test('carries any text unchanged', async () => {
      const { queue } = await open();
      const bodies = ['x', JSON.stringify({ url: '/\uFFFE\uFFFF' }), 'a\0\x1b', '<&> "é"\n', 'base64:AAAA'];
      await send(queue, bodies);
      expect(bodiesOf(await take(queue, bodies.length))).toEqual(bodies.toSorted());
    });

    test('carries many messages of the largest size', async () => {
      const { queue } = await open();
      const bodies = numbered(6).map((n) => n.padEnd(256 * 1024, 'x'));
      await send(queue, bodies);
      expect(bodiesOf(await take(queue, 6))).toEqual(bodies);
    });

    test('refuses an empty message and a large one', async () => {
      const { queue } = await open();
      await expect(send(queue, [''])).rejects.toThrow(/message must have 1 to 262144 bytes, but has 0/);
      await expect(send(queue, ['é'.repeat(131_073)])).rejects.toThrow(/but has 262146/);
    });

    test('holds a delayed message back', async () => {
      const { queue, clock } = await open();
      const dueAt = clock.now() + 600;
      await queue.send([
        { body: 'soon', delayMs: 600 },
        { body: 'late', delayMs: 86_400_000 },
        { body: 'now', delayMs: -5 },
      ]);
      expect(bodiesOf(await take(queue, 2))).toEqual(['now', 'soon']);
      expect(clock.now()).toBeGreaterThanOrEqual(dueAt);
    });

    test('brings back a message that was not removed, and only that', async () => {
      const { queue } = await open();
      await send(queue, numbered(13));
      const [hidden] = await take(queue, 1);
      const [kept, ...removed] = await take(queue, 12, 2000);
      await queue.remove(removed.map(({ receipt }) => receipt));
      const again = await take(queue, 1);
      expect(bodiesOf(again)).toEqual([kept.body]);
      await queue.remove([again[0].receipt, again[0].receipt, hidden.receipt, removed[0].receipt]);
      expect(await queue.receive({ max: 10, hideForMs: 1000 })).toEqual([]);
    });

    test('keeps a message that is sent again while its twin is being handled', async () => {
      const { queue } = await open();
      await send(queue, ['lane']);
      const [first] = await take(queue, 1);
      await send(queue, ['lane']);
      await queue.remove([first.receipt]);
      expect(bodiesOf(await take(queue, 1))).toEqual(['lane']);
    });

    test('keeps dead letters apart', async () => {
      const { queue, deadLetters } = await open();
      await send(deadLetters, ['dead', 'both']);
      await send(queue, ['live', 'both']);
      expect(bodiesOf(await take(queue, 2))).toEqual(['both', 'live']);
      expect(bodiesOf(await take(deadLetters, 2))).toEqual(['both', 'dead']);
    });
  });
}
