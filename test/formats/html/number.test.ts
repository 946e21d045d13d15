import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringifyJson } from '../../../shared/base/records/json.js';
import { numberReader } from '../../../shared/formats/html/number.js';

test.each([
  ['en', '$1,299.50', '1299.50'],
  ['en', '12345678901234567890.123', '12345678901234567890.123'],
  ['en', 'In stock (22 available)', '22'],
  ['en', '(1,204)', '1204'],
  ['en', '-$5', '-5'],
  ['en', '$-5', '-5'],
  ['en', 'Change: −0.5%', '-0.5'],
  ['en', '$.99', '0.99'],
  ['en', 'Rs.500', '500'],
  ['en', '007', '7'],
  ['en', '85 m²', '85'],
  ['en', '5 km', '5'],
  ['en', '5 m', '5'],
  ['en', '2 TB', '2'],
  ['en', '1.5e3', '1.5e3'],
  ['en', '￥１，２００', '1200'],
  ['de', '1.299,50 €', '1299.50'],
  ['de', '19,- €', '19'],
  ['de-CH', "CHF 1'299.50", '1299.50'],
  ['fr', '1 299,5 €', '1299.5'],
  ['en-IN', '₹12,34,567', '1234567'],
  ['ar-EG', '١٬٢٩٩٫٥', '1299.5'],
])('in %s, %s is %s', (locale, text, digits) => expect(stringifyJson(numberReader(locale)(text))).toBe(digits));

test.each([
  ...['1.299,50', '12,5', '1,2345', '0,123', '1.2.3', '1 299', '10-20', '$20 $15', '4.5 out of 5', '', 'free'],
  ...['1.2k', '3M', '2 million', '1.5万', '1½', '10²', '($5.00)', '5.00-', 'SKU-5', 'Price - 5'],
  ...['1.2T', '$5 m', '-Rs 500', 'minus 5', '▲5', '$(5.00)', '(5%)', '5.00- EUR', '2 dozen'],
])('in en, "%s" is no number', (text) => expect(numberReader('en')(text)).toBeNull());

test.each(['1,299.50', '19.99', '1,5 Mio.'])('in de, "%s" is no number', (text) =>
  expect(numberReader('de')(text)).toBeNull(),
);

test.each(['pl', 'cs', 'sv', 'tr', 'id', 'vi', 'ar', 'th', 'hi', 'uk', 'el', 'he'])(
  'in %s, a number with a word for thousands or millions is no number',
  (locale) => {
    const read = numberReader(locale);
    for (const compactDisplay of ['short', 'long'] as const) {
      const format = new Intl.NumberFormat(locale, { notation: 'compact', compactDisplay });
      for (const text of [1200, 25e5, 7e9].map(format.format)) expect(read(text), text).toBeNull();
    }
  },
);

test('a price reads as itself in its own locale, and in any other as itself or not at all', () => {
  const locales = ['en', 'de', 'fr', 'de-CH', 'en-IN', 'pt-BR', 'sv', 'ru', 'nl', 'es'];
  const readers = new Map(locales.map((locale) => [locale, numberReader(locale)]));
  const price = fc.record({
    cents: fc.integer({ min: -1e9, max: 1e9 }),
    locale: fc.constantFrom(...locales),
    currency: fc.constantFrom('USD', 'EUR'),
  });
  const property = fc.property(price, ({ cents, locale, currency }) => {
    const text = (cents / 100).toLocaleString(locale, { style: 'currency', currency });
    for (const [other, read] of readers) {
      const allowed = [(cents / 100).toFixed(2), ...(other === locale ? [] : ['null'])];
      expect(allowed, `${text} in ${other}`).toContain(stringifyJson(read(text)));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each(['5 mkr', '250 tkr', '250 TEUR', '3 MEUR', '5 kUSD', '2 Mds€', '$5MM', '15tr', '5 grand', '50.00 DR'])(
  '"%s" has a multiplier or a sign, and so is no number',
  (text) => expect(numberReader('en')(text)).toBeNull(),
);

test.each(['5 kr', '5 TRY', '5 MXN', '5 mm', '5MM', '5 trees', '5 drinks'])('"%s" is 5', (text) =>
  expect(numberReader('en')(text)).toBe(5),
);
