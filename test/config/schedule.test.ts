import { expect, test } from 'vitest';
import { nextFires, schedule } from '../../shared/config/schedule.js';

const fires = (text: string, zone: string, after: string, count: number) =>
  nextFires(schedule.parse(text), zone, Date.parse(after), count).map((time) =>
    new Date(time).toISOString().slice(0, 16),
  );

test('`every` counts from the epoch, whenever it is asked', () => {
  expect(fires('every 15m', 'UTC', '2026-01-01T00:07:13Z', 2)).toEqual(['2026-01-01T00:15', '2026-01-01T00:30']);
  expect(fires('every 15m', 'Asia/Kolkata', '2026-01-01T00:15:00Z', 1)).toEqual(['2026-01-01T00:30']);
});

test('cron follows its zone through a change of the clocks', () => {
  expect(fires('0 9 * * *', 'Europe/Paris', '2026-03-28T00:00:00Z', 2)).toEqual([
    '2026-03-28T08:00',
    '2026-03-29T07:00',
  ]);
});

test('a daily time fires once on the night that has it twice', () => {
  const days = fires('30 2 * * *', 'Europe/Paris', '2026-10-24T12:00:00Z', 2).map((time) => time.slice(0, 10));
  expect(days).toEqual(['2026-10-25', '2026-10-26']);
});

test('a time is later than `after`, even if that is one itself', () => {
  expect(fires('*/5 * * * *', 'UTC', '2026-01-01T00:05:00Z', 1)).toEqual(['2026-01-01T00:10']);
});
