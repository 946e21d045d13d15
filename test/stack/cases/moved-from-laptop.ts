import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { S3 } from '@aws-sdk/client-s3';
import { expect } from 'vitest';
import { links, routes } from '../../support/origin.js';
import type { StackCase } from '../support/stack-case.js';

export default {
  title: "after `weir recover --aws`, the stack goes on from a laptop's data/ and commits/",
  async prepare(serve) {
    const pages: Record<string, string> = { '/': links(['/p/1', '/p/2', '/p/3']) };
    for (const n of [1, 2, 3, 4]) pages[`/p/${n}`] = `<h1>${n}</h1><p>first</p>`;
    const origin = await serve(routes(pages));
    const extract = [{ match: '/p/*', fields: { id: 'h1', text: 'p' } }];
    const moved = {
      type: 'site',
      start: [`${origin.url}/`],
      rate: 'unlimited',
      extract,
      key: 'id',
      shards: { rows: 2 },
    };
    return {
      sources: { moved },
      async check(stack) {
        const dir = join(stack.folder, 'laptop');
        await stack.json(['run', 'moved', '--dir', dir]);
        pages['/p/1'] = '<h1>1</h1><p>changed on the laptop</p>';
        await stack.json(['run', 'moved', '--dir', dir]);
        const before = await stack.json(['cat', 'moved', '--dir', dir]);
        expect(before).toHaveLength(4);

        const s3 = new S3({ forcePathStyle: true });
        const { bucket: Bucket, prefix } = stack.deployed;
        for (const folder of ['data', 'commits']) {
          for (const entry of readdirSync(join(dir, folder), { recursive: true, withFileTypes: true })) {
            const file = join(entry.parentPath, entry.name);
            if (entry.isFile())
              await s3.putObject({ Bucket, Key: prefix + relative(dir, file), Body: readFileSync(file) });
          }
        }
        expect(await stack.json(['recover', 'moved', '--aws'])).toMatchObject([{ recovered: true, rows: 4, keys: 3 }]);

        pages['/p/2'] = `<h1>2</h1><p>changed since</p>${links(['/p/4'])}`;
        expect(await stack.json(['run', 'moved', '--aws'])).toMatchObject([
          { status: 'complete', successes: 5, rows: 2 },
        ]);
        const after = await stack.rows('moved');
        expect(after.slice(0, 4)).toEqual(before);
        expect(after.map(({ _weir }) => _weir.seq)).toEqual([1, 2, 3, 4, 5, 6]);
        expect(
          after
            .slice(4)
            .map(({ _weir }) => `${_weir.op} ${_weir.key}`)
            .sort(),
        ).toEqual(['insert 4', 'update 2']);
        expect(await stack.json(['verify', 'moved', '--aws'])).toMatchObject([{ ok: true, rows: 6, keys: 4 }]);
      },
    };
  },
} satisfies StackCase;
