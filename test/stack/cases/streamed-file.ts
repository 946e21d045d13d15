import { gzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { range } from '../../support/walk.js';
import type { StackCase } from '../support/stack-case.js';

const IDS = range(1, 300).map(String);

export default {
  title: 'a gzipped CSV file whose download breaks goes on from its bookmark',
  async prepare(serve) {
    const text = range(1, 3_500).join(' ');
    const body = gzipSync(`id;text\r\n${IDS.map((id) => `${id};${text}\r\n`).join('')}`, { level: 0 });
    const origin = await serve((_request, response) => {
      response.writeHead(200, { 'content-length': body.length });
      if (origin.hits.length > 1) response.end(body);
      else response.write(body.subarray(0, 0.8 * body.length), () => response.socket?.end());
    });
    return {
      sources: { streamed: { type: 'api', format: 'csv', request: { url: origin.url }, retry: { network: ['1s'] } } },
      async check(stack) {
        expect(await stack.json(['run', 'streamed', '--aws'])).toMatchObject([{ status: 'complete', inserts: 300 }]);
        expect((await stack.rows('streamed')).map(({ id }) => id)).toEqual(IDS);
        expect(origin.hits).toHaveLength(2);
      },
    };
  },
} satisfies StackCase;
