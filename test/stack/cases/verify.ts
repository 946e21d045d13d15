import { S3 } from '@aws-sdk/client-s3';
import { expect } from 'vitest';
import { links, routes } from '../../support/origin.js';
import type { StackCase } from '../support/stack-case.js';

export default {
  title: '`weir verify --aws` accepts a crawl, a compaction and an erasure, and names a lost shard',
  async prepare(serve) {
    const paths = ['/a', '/b', '/c', '/d', '/e'];
    const origin = await serve(
      routes(Object.fromEntries(paths.map((path) => [path, `<h1>item${path}</h1>${links(paths)}`]))),
    );
    return {
      sources: {
        audited: {
          type: 'site',
          start: [`${origin.url}/a`],
          rate: 'unlimited',
          extract: [{ fields: { title: 'h1' } }],
          shards: { rows: 2 },
          archive: true,
          retention: { archive: '30d' },
        },
      },
      async check(stack) {
        const weir = (command: string, ...args: string[]) => stack.json([command, 'audited', ...args, '--aws']);
        await weir('run');
        expect(await weir('verify')).toMatchObject([{ ok: true, shards: 3, rows: 5, keys: 5 }]);
        await weir('compact');
        await weir('erase', `${origin.url}/c`);
        expect(await weir('verify')).toMatchObject([{ ok: true, shards: 1, rows: 4, keys: 4 }]);
        const archived = (await stack.objects('archive/audited/')).join('').match(/item\/\w/g);
        expect([...new Set(archived)].sort()).toEqual(['item/a', 'item/b', 'item/d', 'item/e']);

        const [{ path }] = await weir('shards');
        const { bucket, prefix } = stack.deployed;
        const [s3, object] = [new S3({ forcePathStyle: true }), { Bucket: bucket, Key: prefix + path }];
        const Body = await (await s3.getObject(object)).Body?.transformToByteArray();
        await s3.deleteObject(object);
        expect(await stack.weir(['verify', 'audited', '--aws'])).toMatchObject({
          code: 1,
          stdout: expect.stringContaining(`s3://${bucket}/${prefix}${path} is missing`),
        });
        await s3.putObject({ ...object, Body });
        expect(await weir('verify')).toMatchObject([{ ok: true }]);
      },
    };
  },
} satisfies StackCase;
