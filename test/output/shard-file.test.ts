import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { checksumOf, packShard, unpackInPieces } from '../../shared/output/shard-file.js';

// The checksums hardly compress, so 40,000 lines fill more than one of zlib's chunks.
const line = (n) => `{"name":"é😀${n}","sum":"${checksumOf(Buffer.from(String(n)))}"}\n`;

test.for([0, 1, 40_000])('a shard of %i lines holds them all in order, gzipped or not', async (count) => {
  const lines = Array.from({ length: count }, (_, n) => line(n));
  const wanted = checksumOf(Buffer.from(lines.join('')));
  expect(checksumOf(gunzipSync(await packShard('a.jsonl.gz', lines)))).toBe(wanted);
  expect(checksumOf(await packShard('a.jsonl', lines))).toBe(wanted);
});

test('shards that outgrow their buffer, packed at the same time and again, each keep their own rows', async () => {
  const rowsOf = (letter) => [
    ...Array.from({ length: 14_000 }, (_, n) => Buffer.from(`"${n}${letter.repeat(500)}"\n`)),
    `"${letter.repeat(7_000_000)}\u2028"\n`,
    `"${letter}"\n`,
  ];
  const paths = { a: 'a.jsonl.gz', b: 'b.jsonl', c: 'c.jsonl.gz' };
  const packAll = () => Promise.all(Object.entries(paths).map(([letter, path]) => packShard(path, rowsOf(letter))));
  const rounds = [await packAll(), await packAll()];
  const wanted = Object.keys(paths).map((letter) =>
    checksumOf(Buffer.from(rowsOf(letter).join('').replace('\u2028', '\\u2028'))),
  );
  for (const [a, b, c] of rounds) expect([gunzipSync(a), b, gunzipSync(c)].map(checksumOf)).toEqual(wanted);
});

test('a failure in mid-shard gives no short file', async () => {
  function* lines() {
    for (let n = 0; n < 5_000; n++) yield line(n);
    throw new Error('no more');
  }
  await expect(packShard('a.jsonl.gz', lines())).rejects.toThrow('no more');
});

test('characters at which some readers end a line are escaped, and the value is the same', async () => {
  const row = { note: 'a\u2028b\\\u2029c\u0085' };
  const text = (await packShard('a.jsonl', [`${JSON.stringify(row)}\n`])).toString();
  expect(text).toBe('{"note":"a\\u2028b\\\\\\u2029c\\u0085"}\n');
  expect(JSON.parse(text)).toEqual(row);
});

test('a long row, as text or as bytes, is cut only between characters', async () => {
  const rows = [0, 1, 2].map((shift) => `{"a":"${'x'.repeat(shift)}${'\u2028😀'.repeat(30_000)}"}\n`);
  const wanted = checksumOf(Buffer.from(['{}\n', ...rows, ...rows, '{}\n'].join('').replaceAll('\u2028', '\\u2028')));
  const parts = ['{}\n', ...rows, ...rows.map((row) => Buffer.from(row)), '{}\n'];
  expect(checksumOf(await packShard('a.jsonl', parts))).toBe(wanted);
});

test.each(['a.jsonl', 'a.jsonl.gz'])('%s gives the same lines in pieces, wherever a chunk ends', async (path) => {
  const lines = [
    ...Array.from({ length: 3_000 }, (_, n) => `"${'é😀'.repeat(n % 50)}"`),
    `"${'€'.repeat(50_000)}"`,
    '{}',
  ];
  const content = await packShard(
    path,
    lines.map((line) => `${line}\n`),
  );
  const found: string[] = [];
  for await (const piece of unpackInPieces(path, content)) found.push(...piece);
  expect(found).toEqual(lines);
});
