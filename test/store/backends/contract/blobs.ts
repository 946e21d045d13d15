import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { BlobMissing, type Blobs } from '../../../../shared/store/ports/blobs.js';
import type { Store } from '../../../../shared/store/ports/store.js';
import { collect } from '../../../support/stores.js';
import { numbered } from './table.js';

export const putAll = (blobs: Blobs, paths: string[]) =>
  Promise.all(paths.map((path) => blobs.put(path, Buffer.from(path))));
export const pathsIn = async (blobs: Blobs, folder: string) =>
  (await collect(blobs.list(folder))).map(({ path }) => path);
export const textAt = async (blobs: Blobs, path: string) => (await blobs.get(path))?.toString();

/** Just over one of S3's parts. */
const LARGE = randomBytes(8 * 2 ** 20 + 1000);

async function* chunksOf(content: Buffer, error?: Error) {
  for (let at = 0; at < content.length; at += 700_001) yield content.subarray(at, at + 700_001);
  if (error) throw error;
}
const streamed = async (blobs: Blobs, path: string, start = 0) =>
  Buffer.concat(await collect(blobs.getStream(path, { start })));

export function blobsContract(open: () => Promise<Store>): void {
  describe('blobs', () => {
    test('keeps and replaces any bytes', async () => {
      const { blobs } = await open();
      expect(await blobs.get('a/b')).toBeUndefined();
      for (const content of [randomBytes(3_000_000), Buffer.from([0, 255]), Buffer.alloc(0)]) {
        await blobs.put('a/b', content);
        expect((await blobs.get('a/b'))?.equals(content)).toBe(true);
      }
    });

    test('with `ifAbsent`, keeps the object that is there', async () => {
      const { blobs } = await open();
      for (const text of ['first', 'second']) await blobs.put('a/b', Buffer.from(text), { ifAbsent: true });
      expect(await textAt(blobs, 'a/b')).toBe('first');
    });

    test('never shows part of an object', async () => {
      const { blobs } = await open();
      const versions = ['a', 'b', 'c', 'd'].map((fill) => Buffer.alloc(400_000, fill));
      await blobs.put('a/b', versions[0]);
      const writes = Promise.all(versions.map((content) => blobs.put('a/b', content)));
      for (const _ of numbered(8)) {
        const seen = await blobs.get('a/b');
        expect(versions.some((content) => seen?.equals(content))).toBe(true);
      }
      await writes;
    });

    test('streams any bytes in and out, from any offset', async () => {
      const { blobs } = await open();
      await expect(streamed(blobs, 'a/b')).rejects.toThrow(BlobMissing);
      for (const content of [LARGE, Buffer.from([0, 255]), Buffer.alloc(0)]) {
        await blobs.putStream('a/b', chunksOf(content));
        for (const start of [0, 1, 1000, content.length, content.length + 1])
          expect((await streamed(blobs, 'a/b', start)).equals(content.subarray(start))).toBe(true);
      }
    });

    test('keeps the old object when a stream breaks, and throws the error of the stream', async () => {
      const { blobs } = await open();
      await putAll(blobs, ['a/b']);
      const error = Object.assign(new Error('the download broke off'), { code: 'EIO' });
      for (const content of [LARGE, Buffer.from('x')])
        await expect(blobs.putStream('a/b', chunksOf(content, error))).rejects.toBe(error);
      expect(await pathsIn(blobs, 'a/')).toEqual(['a/b']);
      expect(await textAt(blobs, 'a/b')).toBe('a/b');
    });

    test('never mixes two versions in a stream', async () => {
      const { blobs } = await open();
      await blobs.put('a/b', LARGE);
      const chunks: Buffer[] = [];
      try {
        for await (const chunk of blobs.getStream('a/b'))
          if (chunks.push(chunk) === 1) await blobs.put('a/b', Buffer.alloc(LARGE.length));
      } catch (error) {
        return expect(String(error)).toMatch(/was replaced while it was being read/);
      }
      expect(Buffer.concat(chunks).equals(LARGE)).toBe(true);
    });

    test('copies only to a free path', async () => {
      const { blobs } = await open();
      await putAll(blobs, ['pending/one', 'pending/two']);
      expect(await blobs.copy('pending/one', 'data/s/shard')).toBe(true);
      expect(await blobs.copy('pending/two', 'data/s/shard')).toBe(true);
      expect(await textAt(blobs, 'data/s/shard')).toBe('pending/one');
    });

    test('leaves a copy alone when its original changes or goes', async () => {
      const { blobs } = await open();
      await putAll(blobs, ['pending/one']);
      await blobs.copy('pending/one', 'data/s/shard');
      await blobs.put('pending/one', Buffer.from('changed'));
      await blobs.remove(['pending/one']);
      expect(await blobs.copy('pending/one', 'data/s/other')).toBe(false);
      await blobs.copy('pending/one', 'data/s/shard');
      expect(await pathsIn(blobs, 'data/')).toEqual(['data/s/shard']);
      expect(await textAt(blobs, 'data/s/shard')).toBe('pending/one');
    });

    test('takes paths that a URL must escape', async () => {
      const { blobs } = await open();
      const [from, to] = ['pending/a b+c#é', 'data/dt=2026-12-25/a b+c&é.jsonl.gz'];
      await putAll(blobs, [from]);
      await blobs.copy(from, to);
      expect(await pathsIn(blobs, 'data/')).toEqual([to]);
      expect(await textAt(blobs, to)).toBe(from);
      await blobs.remove([from]);
      expect(await pathsIn(blobs, 'pending/')).toEqual([]);
    });

    test('lists everything below a folder in path order, with sizes', async () => {
      const { blobs } = await open();
      const inside = ['d/s/a-1', 'd/s/a.1', 'd/s/a/deep/er', 'd/s/a0', 'd/s/b'];
      await putAll(blobs, [...inside.toReversed(), 'd/s2/a', 'd/r']);
      expect(await collect(blobs.list('d/s/'))).toEqual(inside.map((path) => ({ path, bytes: path.length })));
      expect(await pathsIn(blobs, 'none/')).toEqual([]);
    });

    test('removes more paths than fit one call, absent and repeated ones too', async () => {
      const { blobs } = await open();
      await putAll(blobs, ['s/00000', 's/01049', 's/kept']);
      await blobs.remove([]);
      await blobs.remove([...numbered(1050).map((n) => `s/${n}`), 's/00000', 'no/such/folder']);
      expect(await pathsIn(blobs, 's/')).toEqual(['s/kept']);
    });

    test.each(['../out', '/absolute', 'a//b', 'a/./b', 'a\\..\\b', 'a/', 'a\0'])(
      'refuses the path %j',
      async (path) => {
        const { blobs } = await open();
        const refusal = /is not a path inside the store/;
        await expect(blobs.put(path, Buffer.from('x'))).rejects.toThrow(refusal);
        await expect(blobs.get(path)).rejects.toThrow(refusal);
        await expect(blobs.putStream(path, chunksOf(Buffer.from('x')))).rejects.toThrow(refusal);
        await expect(streamed(blobs, path)).rejects.toThrow(refusal);
        await expect(blobs.copy('a/b', path)).rejects.toThrow(refusal);
        await expect(blobs.remove([path])).rejects.toThrow(refusal);
        await expect(collect(blobs.list(`${path}/`))).rejects.toThrow(refusal);
      },
    );
  });
}
