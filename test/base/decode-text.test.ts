import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeText, lostBytes } from '../../shared/base/decode-text.js';
import { declaredEncoding } from '../../shared/net/wire/charset.js';
import { mentions } from '../../shared/output/archive/mentions.js';

const textOf = (response: Parameters<typeof declaredEncoding>[0]) =>
  decodeText(response.body, declaredEncoding(response));
const bytes = (before: string, hex: string) => Buffer.concat([Buffer.from(before), Buffer.from(hex, 'hex')]);
const CYRILLIC = 'c4e0';

test.each([
  ['the header', 'text/html; charset=windows-1251', bytes('', CYRILLIC), 'Да'],
  ['a quoted label in capitals', 'TEXT/HTML;Charset="KOI8-R"', bytes('', 'e4c1'), 'Да'],
  ['a header sent twice', 'text/html; charset=windows-1251, text/html', bytes('', CYRILLIC), 'Да'],
  ['the header before a meta', 'text/html; charset=utf-8', bytes('<meta charset=windows-1251>Да', ''), 'Да'],
  ['a meta after an unknown label', 'text/html; charset=bogus', bytes('<meta charset=cp1251>', CYRILLIC), 'Да'],
  [
    'a meta with no header',
    undefined,
    bytes('<meta http-equiv=content-type content="text/html;charset=cp1251">', CYRILLIC),
    'Да',
  ],
  ['a meta after 1,024 bytes', 'text/html', bytes(`<!--${' '.repeat(3000)}--><meta charset=cp1251>`, CYRILLIC), 'Да'],
  ['no meta in a comment', 'text/html', bytes('<!-- <meta charset=cp1251> -->Да', ''), 'Да'],
  ['no meta quoted in JSON', 'application/json', bytes('"<meta charset=cp1251>Да', ''), 'Да'],
  ['UTF-8 for a meta that claims UTF-16', 'text/html', bytes('<meta charset=utf-16>Да', ''), 'Да'],
  ['an XML declaration', 'application/rss+xml', bytes('<?xml version="1.0" encoding="windows-1251"?>', CYRILLIC), 'Да'],
  ['windows-1252 for Latin-1', 'text/html; charset=latin1', bytes('', '8093'), '€“'],
  ['GB18030 for GBK', 'text/html; charset=gbk', bytes('', '9439fc36'), '😀'],
  ['ISO-2022-JP', 'text/html; charset=iso-2022-jp', bytes('', '1b2442467c1b2842'), '日'],
  ['EUC-KR', 'text/html; charset=ks_c_5601-1987', bytes('', 'c7d1'), '한'],
  ['U+FFFD for bad bytes', 'text/html', bytes('a', 'ff'), 'a\ufffd'],
])('takes %s', (_name, type, body, ending) => {
  expect(textOf({ headers: { 'content-type': type }, body }).slice(-ending.length)).toBe(ending);
});

test.each([
  ['UTF-8', Buffer.from('\ufeffДа')],
  ['UTF-16LE', Buffer.from('\ufeffДа', 'utf16le')],
  ['UTF-16BE', Buffer.from('\ufeffДа', 'utf16le').swap16()],
])('a %s BOM beats the header, and is dropped', (_name, body) => {
  for (const type of ['text/html', 'application/json']) {
    expect(textOf({ headers: { 'content-type': `${type}; charset=windows-1251` }, body })).toBe('Да');
  }
});

test('a label that browsers refuse counts as none', () => {
  expect(textOf({ headers: { 'content-type': 'text/html; charset=iso-2022-kr' }, body: Buffer.from('é') })).toBe('é');
});

test.each([
  ['utf-8', 'efbfbd', false],
  ['utf-8', '61e9', true],
  ['utf-16le', 'fdff', false],
  ['shift_jis', '93', true],
])('%s loses some of the bytes %s: %s', (encoding, hex, lost) => {
  const body = bytes('', hex);
  expect(lostBytes(decodeText(body, encoding), body, encoding)).toBe(lost);
});

test('UTF-8 is decoded as the standard says, whole or damaged', () => {
  const text = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('\ufeff', '\uffff', '\0'));
  const piece = fc.oneof(
    { arbitrary: text.map((value) => Buffer.from(value)), weight: 8 },
    { arbitrary: fc.uint8Array({ maxLength: 3 }), weight: 1 },
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 6 }), (pieces) => {
      const body = Buffer.concat(pieces);
      expect(decodeText(body)).toBe(new TextDecoder().decode(body));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('erasure takes lost bytes to mention a key that they could spell', () => {
  const response = { url: '', status: 200, headers: {}, body: Buffer.from('{"id":"café"}', 'latin1') };
  expect(['café', 'tea'].map((key) => mentions(response, [key], undefined))).toEqual([true, false]);
});
