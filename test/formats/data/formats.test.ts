import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { stringify } from 'csv-stringify/sync';
import { describe, expect, test } from 'vitest';
import { bodyChunks } from '../../../shared/base/http.js';
import { stringifyJson } from '../../../shared/base/records/json.js';
import { readDocument } from '../../../shared/formats/data/document.js';
import type { FormatOptions } from '../../../shared/formats/data/formats.js';
import { readRows } from '../../../shared/formats/data/rows.js';
import { unpack } from '../../../shared/net/wire/unpack.js';
import { withListAt } from '../../../shared/sources/api/files/xml-records.js';
import { collect } from '../../support/stores.js';
import { zipOf } from '../../support/zip.js';

const FRAMED = { 'transfer-encoding': 'chunked' };
const responseOf = (body: string | Buffer, headers: Record<string, string> = FRAMED) => ({
  url: '',
  status: 200,
  headers,
  body: Buffer.from(body),
});
const read = (body: string | Buffer, options: FormatOptions, headers?: Record<string, string>) =>
  readDocument(responseOf(body, headers), options);
const csv = (body: string | Buffer, options?: FormatOptions['csv']) => read(body, { format: 'csv', csv: options });
const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le');
const slices = (bytes: Buffer, size: number) =>
  Readable.from(
    Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) => bytes.subarray(n * size, (n + 1) * size)),
  );

describe('CSV', () => {
  const ROWS = [
    { id: '001', name: 'Müller, Anna', total: '1,50' },
    { id: '002', name: 'Bo "B"\nnext; line', total: '' },
    { id: '003', name: 'Chen', total: '2,00' },
  ];
  const saved = (delimiter = ',', end = '\n') =>
    stringify(ROWS, { header: true, delimiter, record_delimiter: end, quoted_match: /\n/ });

  test.for<[string, string | Buffer, FormatOptions['csv']?]>([
    ['clean', saved()],
    ['a BOM, semicolons and CRLF', `\ufeff${saved(';', '\r\n')}`],
    ['tabs in UTF-16', utf16(saved('\t', '\r\n'))],
    ['bars and bare CR', saved('|', '\r')],
    ['doubled CR', saved(',', '\r\r\n')],
    ['mixed line ends', saved().replace('total\n', 'total\r\n')],
    ['no last line end', saved().trimEnd()],
    ['empty rows', `\n,,\n${saved(',', '\n\n')},,\n \n`],
    ['empty columns', saved(',', ',,\n')],
    ['a title', `Orders in March,,\n\n${saved()}`],
    ['titles with another delimiter', `Orders, March\nExported;2026-03-01\n${saved(';')}`],
    ['a row of group headings', `,,Sums\n${saved()}`],
    ['a space after each delimiter', stringify(ROWS, { header: true, delimiter: ', ', quoted_match: /\n/ })],
    ['a space before unquoted cells', saved().replace(/,(?=name|total|Chen)/g, ', ')],
    ['a sep= line', `sep=;\n${saved(';')}`],
    ['a repeated header', saved().replace('003', '\ufeffid,name,total\n003')],
    ['rows that leave out empty cells', saved().replace('line",', 'line"')],
    ['told', `"a,b,c\nd,e,f\n${saved()}Total,,3\nThanks\n\n`, { skipRows: 2, skipLastRows: 2, delimiter: ',' }],
  ])('%s gives the same rows', async ([, body, options]) => expect(await csv(body, options)).toEqual(ROWS));

  test.for<[string | Buffer, RegExp]>([
    [`${saved()}Total,,3\n`, /Line 6 .*totals.*csv.skipLastRows/],
    [`${saved()}Thanks\n`, /Line 6 .*one cell.*csv.skipLastRows/],
    [`${saved()}4,a,b,c\n`, /Line 6 .*4 cells.*csv.delimiter/],
    [`${saved()}4,"a" b,c\n5,"x",y\n`, /Line 6 .*stray.*csv.quotes/],
    [`${saved()}4,"cut`, /Line 6 .*cut short/],
    [`${saved()}4,cu`, /Line 6 .*cut short/],
    ['Report,\n2024,2025\n1,2\n', /header is unclear.*csv.skipRows/],
    ['<!DOCTYPE html><title>Sign in</title>', /not CSV/],
    ['{"error": "later"}', /not CSV/],
    ['Service unavailable\n', /not CSV/],
    [Buffer.from(saved(), 'latin1'), /not valid utf-8.*`encoding`/],
    [Buffer.from(saved(), 'utf16le'), /`encoding`/],
  ])('what is unclear is named: %#', ([body, message]) => expect(csv(body)).rejects.toThrow(message));

  test('no column is lost to its name, and a file may have one column or no row', async () => {
    expect(stringifyJson(await csv(',a,a,__proto__\n0,1,2,3\n'))).toBe(
      '[{"a":"1","a_2":"2","__proto__":"3","column_1":"0"}]',
    );
    expect(await csv('id\n1\n2')).toEqual([{ id: '1' }, { id: '2' }]);
    expect([await csv('id,name\n'), await csv('')]).toEqual([[], []]);
    expect(await csv('id\tsaid\n1\t"Hi" he said\n', { quotes: false })).toEqual([{ id: '1', said: '"Hi" he said' }]);
  });

  test('a declared encoding is used, and `encoding` overrules it', async () => {
    const [body, type] = [
      Buffer.from(saved(), 'latin1'),
      (charset: string) => ({ 'content-type': `text/csv; charset=${charset}` }),
    ];
    expect(await read(body, { format: 'csv' }, type('latin1'))).toEqual(ROWS);
    expect(await read(body, { format: 'csv', encoding: 'windows-1252' }, type('utf-8'))).toEqual(ROWS);
  });

  test('a last line with no end is not trusted if the response has no length', () =>
    expect(read('id,total\n1,12', { format: 'csv' }, {})).rejects.toThrow(/cut short/));

  test.for([
    ['UTF-8', Buffer.from],
    ['UTF-16', utf16],
  ] as const)('in %s, reading can go on from the position after any block', async ([, encode]) => {
    const rows = Array.from({ length: 900 }, (_, id) => ({
      id: `${id}`,
      text: '上😀\r\n"a",\n'.repeat(id === 500 ? 9_000 : id % 40),
    }));
    const body = encode(`${stringify(rows, { header: true, record_delimiter: '\r\n' })}The end\r\n`) as Buffer;
    const options = { format: 'csv', csv: { skipLastRows: 1 } } as const;
    const blocks = await collect(readRows(slices(body, 9_999), FRAMED, options));
    expect(blocks.length).toBeGreaterThan(3);
    for (const [at, { after }] of blocks.entries()) {
      const rest = await collect(readRows(slices(body.subarray(after.bytes), 77_777), FRAMED, options, after));
      const all = [...blocks.slice(0, at + 1), ...rest].flatMap((block) => block.rows);
      expect(JSON.stringify(all) === JSON.stringify(rows)).toBe(true);
    }
  });
});

describe('NDJSON', () => {
  test('keeps long numbers and passes over blank lines', async () => {
    const rows = await read('\ufeff{"id":9007199254740993}\r\n\n {"id":"\u2028"}', { format: 'ndjson' });
    expect(stringifyJson(rows)).toBe('[{"id":9007199254740993},{"id":"\u2028"}]');
  });

  test('names a bad line, and refuses an endless one', async () => {
    await expect(read('{"id":1}\n\n{"id":', { format: 'ndjson' })).rejects.toThrow(/Line 3 .*cut short/);
    await expect(read(Buffer.alloc(2 ** 24, 'a'), { format: 'ndjson' })).rejects.toThrow(/line 1 is over the limit/);
  });
});

describe('XML', () => {
  const xml = (body: string | Buffer) => read(body, { format: 'xml' });

  test('becomes fields, attributes and text', async () => {
    const body = `\n<?xml version="1.0"?><!DOCTYPE r SYSTEM "r.dtd"><s:r xmlns:s="urn:s" s:n="1" n="2">
      <s:t> 007 </s:t><t><![CDATA[<b>]]>&amp;&#233;</t><t/><!-- note --><p k="v">1.50</p><m>a <i>b</i> c</m><__proto__>x</__proto__></s:r>`;
    expect(stringifyJson(await xml(body))).toBe(
      '{"r":{"@s:n":"1","@n":"2","t":[" 007 ","<b>&é",""],"p":{"@k":"v","#text":"1.50"},"m":{"i":"b","#text":"a  c"},"__proto__":"x"}}',
    );
    expect(await xml(Buffer.from('<?xml version="1.0" encoding="ISO-8859-1"?><a>é</a>', 'latin1'))).toEqual({ a: 'é' });
  });

  test.for<[string | Buffer, RegExp]>([
    ['<!DOCTYPE a [<!ENTITY x "xx"><!ENTITY y "&x;&x;">]><a>&y;</a>', /declares entities/],
    ['<!DOCTYPE a [<!ENTITY x SYSTEM "absent.txt">]><a>&x;</a>', /declares entities/],
    ['<a><b>1</b>', /not well-formed/],
    ['<a>'.repeat(10_000), /nested deeper/],
    [Buffer.from('<a>é</a>', 'latin1'), /`encoding`/],
  ])('is refused: %#', ([body, message]) => expect(xml(body)).rejects.toThrow(message));

  test.for([
    ['<L><Items><Item>1</Item></Items></L>', ['1']],
    ['<L><Items/></L>', []],
    ['<L><Items count="0"><Next/></Items></L>', []],
    ['<L/>', []],
    ['<L><Items><item a="1"/></Items></L>', undefined],
    ['<L><Items><Row a="1"/><Row a="2"/></Items></L>', undefined],
    ['<L><Items><Error>later</Error></Items></L>', undefined],
    ['<Error/>', undefined],
  ] as const)('the list in %s is %j', async ([body, list]) => {
    const document = withListAt('L.Items.Item', await xml(body)) as { L?: { Items: { Item?: unknown } } };
    expect(document.L?.Items.Item).toEqual(list);
  });
});

describe('a packed file', () => {
  const TEXT = 'id\n1\n';
  async function unpacked(packed: Buffer, size = 2 ** 16) {
    const streamed = { ...responseOf(''), stream: slices(packed, size) };
    const response = await unpack(streamed, { maxBytes: 2 ** 30, extensions: ['csv'] });
    return Buffer.concat(await collect(bodyChunks(response))).toString();
  }

  test.for([1, 7, 2 ** 16])('is unpacked from chunks of %i bytes', async (size) => {
    const members = Buffer.concat([gzipSync('id\n'), gzipSync(''), gzipSync('1\n'), Buffer.from('\r\njunk')]);
    const zip = zipOf({ 'README.txt': 'Hello', '__MACOSX/._a.csv': 'x', 'out/': '', 'out/a.CSV': TEXT });
    for (const packed of [members, zip, Buffer.from(TEXT)]) expect(await unpacked(packed, size)).toBe(TEXT);
  });

  test('is refused if it is cut short anywhere, or damaged', async () => {
    for (const packed of [gzipSync(TEXT), zipOf({ a: TEXT })]) {
      for (let length = 4; length < packed.length; length += 3)
        await expect(unpacked(packed.subarray(0, length))).rejects.toThrow(/cut short/);
    }
    const damaged = gzipSync(TEXT);
    damaged.writeUInt32LE(0, damaged.length - 8);
    await expect(unpacked(damaged)).rejects.toThrow(/checksum/);
    await expect(unpacked(zipOf({ 'a.csv': TEXT, 'b.csv': TEXT }))).rejects.toThrow(/one file.*a.csv, b.csv/);
  });

  test('is refused if it is a bomb, or holds more than the limit', async () => {
    const lines = Buffer.alloc(2 ** 23, '\n');
    for (const bomb of [gzipSync(lines), zipOf({ a: lines })]) await expect(unpacked(bomb)).rejects.toThrow(/zip bomb/);
    await expect(unpack(responseOf(gzipSync(TEXT)), { maxBytes: 4, extensions: [] })).rejects.toThrow(/maxBodySize/);
  });
});
