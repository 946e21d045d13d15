import { expect, test } from 'vitest';
import { keepSchedules } from '../../shared/app/serve/schedules.js';

const MINUTE = 60_000;

test('schedules fire at their times, and those missed in a sleep once', async () => {
  const stop = new AbortController();
  let now = 0;
  const clock = {
    now: () => now,
    async sleep(ms: number) {
      now = now === 2 * MINUTE ? 10.5 * MINUTE : now + ms;
      if (now > 11 * MINUTE) stop.abort();
    },
  };
  const sources = [
    { name: 'a', timeZone: 'UTC', schedule: { kind: 'every', ms: MINUTE } as const },
    { name: 'b', timeZone: 'UTC', schedule: { kind: 'cron', expression: '*/2 * * * *' } as const },
    { name: 'never', timeZone: 'UTC' },
  ];
  const fired: string[] = [];
  await keepSchedules(sources, clock, stop.signal, async (source, at) => void fired.push(`${source}${at / MINUTE}`));
  expect(fired).toEqual(['a1', 'a2', 'b2', 'a3', 'b4', 'a11']);
});

test('schedules go on when a clock that was ahead is set back', async () => {
  const stop = new AbortController();
  let now = 60 * MINUTE;
  const clock = {
    now: () => now,
    async sleep(ms: number) {
      now = now === 61 * MINUTE ? 0.5 * MINUTE : now + ms;
      if (now > 2 * MINUTE && now < 3 * MINUTE) stop.abort();
    },
  };
  const sources = [{ name: 'a', timeZone: 'UTC', schedule: { kind: 'every', ms: MINUTE } as const }];
  const fired: number[] = [];
  await keepSchedules(sources, clock, stop.signal, async (_source, at) => void fired.push(at / MINUTE));
  expect(fired).toEqual([61, 1, 2]);
});
