import { expect, test } from 'vitest';
import { dateReader } from '../../../shared/formats/html/date/date.js';

// A reader takes a tenth of a second to make.
const readers = new Map();
function readerFor(locale: string, timeZone: string) {
  const key = `${locale} ${timeZone}`;
  if (!readers.has(key)) readers.set(key, dateReader(locale, timeZone));
  return readers.get(key);
}

test.each([
  ['en', '2026-03-05', '2026-03-05'],
  ['en', '2026-03-05T10:00:00+02:00', '2026-03-05T10:00:00+02:00'],
  ['en', '2026-03-05T10:00:00.250Z', '2026-03-05T10:00:00.250Z'],
  ['en', '2026-07-05 10:00', '2026-07-05T10:00:00+02:00'],
  ['en', '2026-03-05 10:00:00 -0530', '2026-03-05T10:00:00-05:30'],
  ['en', 'Thu, 05 Mar 2026 10:00:00 GMT', '2026-03-05T10:00:00Z'],
  ['en', 'Posted on March 5th, 2026 at 12:30 a.m. EST', '2026-03-05T00:30:00-05:00'],
  ['en', '3/5/2026 1:05 PM', '2026-03-05T13:05:00+01:00'],
  ['en', '1772704800', '2026-03-05T10:00:00Z'],
  ['en-GB', '05/03/2026', '2026-03-05'],
  ['de', '5. März 2026, 14:30 Uhr', '2026-03-05T14:30:00+01:00'],
  ['de', '05.03.2026', '2026-03-05'],
  ['es', 'mar, 7 de abril de 2026', '2026-04-07'],
  ['ru', '5 марта 2026 г.', '2026-03-05'],
  ['ja', '2026年3月5日', '2026-03-05'],
  ['en', '5 March 2026 by June Smith', '2026-03-05'],
  ['en', 'Last changed: 5 March 2026 10:00 by Ann', '2026-03-05T10:00:00+01:00'],
  ['en', 'Updated 8:30 PM EST, Thu March 5, 2026', '2026-03-05T20:30:00-05:00'],
  ['en', 'March 5, 2026 9:30 am est', '2026-03-05T09:30:00-05:00'],
  ['en', 'March 5, 2026 10:00 -05:00', '2026-03-05T10:00:00-05:00'],
  ['en', 'March 5, 2026 10:00 (UTC−5)', '2026-03-05T10:00:00-05:00'],
  ['en', 'March 5, 2026 10:00 Asia/Kolkata', '2026-03-05T10:00:00+05:30'],
  ['en', 'Thu Mar 05 2026 10:00:00 GMT+0900 (Japan Standard Time)', '2026-03-05T10:00:00+09:00'],
  ['en', 'Thu Mar 5 10:00:00 +0000 2026', '2026-03-05T10:00:00Z'],
  ['en', '2026-03-05 10:00:00.250-08', '2026-03-05T10:00:00.250-08:00'],
  ['en', '2026-03-05T10:00-12:00', '2026-03-05T10:00:00-12:00'],
  ['en', '12 October 1492', '1492-10-12'],
  ['de', 'Veröffentlicht um 12:30 am 5. März 2026', '2026-03-05T12:30:00+01:00'],
  ['th', '5 มีนาคม 2569', '2026-03-05'],
  ['th', '29/2/2567', '2024-02-29'],
  ['ar', '٥ مارس ٢٠٢٦', '2026-03-05'],
  ['sv', '25/3/2026', '2026-03-25'],
])('in %s, %s is %s', (locale, text, iso) => expect(readerFor(locale, 'Europe/Paris')(text)).toBe(iso));

test.each([
  'yesterday',
  '25/12/2026',
  '2026-02-30',
  '3/5/26',
  'March 2026',
  '5 March 2026 10:00 IST',
  '3-5 March 2026',
  ...['2026-03-05 10:00-12:00', '2026-03-05 10-12', 'March 5, 2026 7:00-9:00 pm', 'March 5, 2026 8:00 -09:00'],
  ...[
    'March 5, 2026 7:00-9',
    'March 5, 2026 10:00:00-12:00:00',
    'March 5, 2026 23:40 +1',
    '5-6/2026',
    'March 5, 2026 11:00 -01:00 pm',
  ],
  ...['March 5, 2026 9:30am Mountain Time', 'Pacific time: March 5, 2026 9:30', '北京时间2026年3月5日 10:00'],
  ...['March 5, 2026 8:30 μ.μ.', '晚上8:30 2026年3月5日', 'March 5, 2026 12:30a', 'March 5, 2026 13:30 am'],
  ...['The evening of March 5, 2026, 8:30', '3 min read, March 2026', 'Issue 5, March 2026', 'March 2026 8pm'],
  ...['5/3/2569', '1404/12/14', '2569-03-05T10:00:00', '5 March 1200 BC', '农历2026年3月5日'],
  '2026-03-05 25:00',
  '',
])('"%s" is no date', (text) => expect(readerFor('en', 'UTC')(text)).toBeNull());

test.each([
  ['fa', '۱۴۰۴/۱۲/۱۴'],
  ['ne', '२०८२/११/२१'],
  ['sv', '5/3/2026'],
  ['ar', '5 مارس 2026 م 8:30'],
  ['ru', '5 марта 2026, 10:00 по Киеву'],
  ['en', '2026-03-29 02:30'],
  ['en', '2026-10-25T02:30'],
])('in %s and Paris, %s is no date', (locale, text) => expect(readerFor(locale, 'Europe/Paris')(text)).toBeNull());

test.each([
  ['en', 'March 5, 2026 8:30 in the evening'],
  ['es-CO', '5 de marzo de 2026, 8:30 p. m.'],
  ['el', '5 Μαρτίου 2026, 8:30 μ.μ.'],
  ['ar', '5/3/2026 8:30 م'],
  ['vi', '5/3/2026 8:30 CH'],
  ['zh', '2026年3月5日 晚上8:30'],
  ['ja', '2026年3月5日(木) 午後8:30'],
  ['ko', '2026년 3월 5일 오후 8:30'],
  ['de', '5. März 2026, abends um 8:30 Uhr'],
  ['ru', '5 марта 2026 г. в 8:30 вечера'],
])('in %s, %s is in the evening', (locale, text) =>
  expect(readerFor(locale, 'UTC')(text)).toBe('2026-03-05T20:30:00Z'),
);

const LOCALES = 'en de fr es sv hu ru el tr ar he fa hi th vi zh ja ko';

test.each(LOCALES.split(' '))('what Intl writes in %s is read as that instant, or not at all', (locale) => {
  const read = dateReader(locale, 'Asia/Kolkata');
  const clock = { hour: 'numeric', minute: '2-digit', timeZone: 'Asia/Kolkata' } as const;
  const plain = { ...clock, year: 'numeric', month: 'long', day: 'numeric', calendar: 'gregory' } as const;
  const styles: Intl.DateTimeFormatOptions[] = [
    plain,
    { ...plain, hour12: true, weekday: 'short', month: 'short' },
    { ...plain, hour12: true, dayPeriod: 'long' },
    { ...plain, calendar: undefined, month: 'numeric' },
    { ...plain, timeZone: 'America/Denver', timeZoneName: 'long' },
    { ...plain, timeZone: 'America/Sao_Paulo', timeZoneName: 'short' },
  ];
  for (const format of styles.map((style) => new Intl.DateTimeFormat(locale, style))) {
    for (let n = 0; n < 24; n++) {
      const at = Date.UTC(2026, n % 12, n + 1, n);
      const value = read(format.format(at));
      if (value !== null) expect(Date.parse(value), `${format.format(at)} gave ${value}`).toBe(at);
    }
  }
  const day = new Intl.DateTimeFormat(locale, { dateStyle: 'long', calendar: 'gregory', timeZone: 'UTC' });
  expect(read(day.format(Date.UTC(2026, 2, 5)))).toBe('2026-03-05');
});

test.each([
  ['en', 'March 5-7, 2026'],
  ['en', 'Mar. 5 – 7 2026'],
  ['en', 'March 5/6, 2026'],
  ['en', 'March 5, 6, 2026 10:00'],
  ['en-GB', 'October 1-3 2026'],
  ['en', 'Q1-2 2026'],
  ['ja', '2026年3-5月'],
])('in %s, the range in %s is not read as a month and a day', (locale, text) =>
  expect(readerFor(locale, 'UTC')(text)).toBeNull(),
);

test('a weekday that is spelt like a month may stand before a date in digits', () =>
  expect(readerFor('es', 'UTC')('mar, 03/03/2026')).toBe('2026-03-03'));
