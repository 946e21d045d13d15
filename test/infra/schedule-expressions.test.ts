import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Translation, translateSchedule } from '../../infra/constructs/schedule-expressions.js';
import { nextFires, schedule } from '../../shared/config/schedule.js';

const translate = (text: string, zone = 'UTC') => translateSchedule(schedule.parse(text), zone);

/** EventBridge's reading of an expression, written from its rules and not with the library that translates. */
function matcher(expression: string) {
  const fields = expression.slice('cron('.length, -1).split(' ');
  expect(fields).toHaveLength(6);
  expect([fields[2], fields[4]].filter((field) => field === '?')).toHaveLength(1);
  const [minute, hour, day, month, weekday] = fields.map((field) => {
    if (field === '*' || field === '?') return () => true;
    if (field.startsWith('0/')) return (value: number) => value % Number(field.slice(2)) === 0;
    const ranges = field.split(',').map((part) => part.split('-').map(Number));
    return (value: number) => ranges.some(([from, to = from]) => from <= value && value <= to);
  });
  return (at: Date) =>
    minute(at.getUTCMinutes()) &&
    hour(at.getUTCHours()) &&
    day(at.getUTCDate()) &&
    month(at.getUTCMonth() + 1) &&
    weekday(at.getUTCDay() + 1);
}

function firesBetween({ expressions, everyMs = 1 }: Translation, after: number, until: number) {
  const matchers = expressions.map(matcher);
  const times: number[] = [];
  for (let time = after + 60_000; time <= until; time += 60_000) {
    if (time % everyMs === 0 && matchers.some((matches) => matches(new Date(time)))) times.push(time);
  }
  return times;
}

test.each([
  ['0 2 * * *', ['cron(0 2 * * ? *)']],
  ['*/20 9-17 * * 1-5', ['cron(0,20,40 9-17 ? * 2-6 *)']],
  ['0 0 * * 0', ['cron(0 0 ? * 1 *)']],
  ['0 0 * * 7', ['cron(0 0 ? * 1 *)']],
  ['0 0 * * 5-7', ['cron(0 0 ? * 1,6-7 *)']],
  ['0 0 * * */2', ['cron(0 0 ? * 1,3,5,7 *)']],
  ['30 4 * jan,jul mon', ['cron(30 4 ? 1,7 2 *)']],
  ['0 0 */10 * *', ['cron(0 0 1,11,21,31 * ? *)']],
  ['0 6 1,15 * 5', ['cron(0 6 1,15 * ? *)', 'cron(0 6 ? * 6 *)']],
])('%s is %j, in its own time zone', (text, expressions) => {
  expect(translate(text, 'Europe/Paris')).toEqual({ expressions, timeZone: 'Europe/Paris' });
});

test.each([
  ['every 15m', 'cron(0/15 * * * ? *)', undefined],
  ['every 6h', 'cron(0 0/6 * * ? *)', undefined],
  ['every 1d', 'cron(0 0 * * ? *)', undefined],
  ['every 90m', 'cron(0/30 * * * ? *)', 90 * 60_000],
  ['every 7d', 'cron(0 0 * * ? *)', 7 * 86_400_000],
])('%s is %s, which unlike rate() does not fire on creation', (text, expression, everyMs) => {
  expect(translate(text, 'Asia/Kolkata')).toEqual({ expressions: [expression], timeZone: 'UTC', everyMs });
});

test('AWS and a laptop fire at the same times', () => {
  const field = (min: number, max: number) => {
    const value = fc.integer({ min, max });
    const step = fc.integer({ min: 2, max });
    const range = fc
      .uniqueArray(value, { minLength: 2, maxLength: 2 })
      .map((ends) => ends.sort((a, b) => a - b).join('-'));
    const part = fc.oneof(
      value.map(String),
      range,
      fc.tuple(range, step).map((pair) => pair.join('/')),
    );
    const list = fc.array(part, { minLength: 1, maxLength: 3 }).map(String);
    return fc.oneof(
      fc.constant('*'),
      step.map((size) => `*/${size}`),
      list,
    );
  };
  const cron = fc
    .tuple(field(0, 59), field(0, 23), field(1, 28), field(1, 12), field(0, 7))
    .map((all) => all.join(' '));
  const every = fc
    .tuple(fc.integer({ min: 1, max: 100 }), fc.constantFrom('m', 'h'))
    .map(([n, unit]) => `every ${n}${unit}`);
  const after = Date.UTC(2027, 0, 30, 22, 7);
  const horizon = after + 40 * 86_400_000;
  fc.assert(
    fc.property(fc.oneof(cron, cron, every), (text) => {
      const local = nextFires(schedule.parse(text), 'UTC', after, 60);
      const until = Math.min(local[59], horizon);
      expect(firesBetween(translate(text), after, until)).toEqual(local.filter((time) => time <= until));
    }),
    { seed: 1, numRuns: 150 },
  );
});

test.each([
  ['europe/paris', 'Europe/Paris'],
  ['utc', 'UTC'],
  ['PST', 'America/Los_Angeles'],
])('the zone %s is given as %s', (written, name) => {
  expect(translate('0 2 * * *', written).timeZone).toBe(name);
});
