import { ListBucketsCommand, ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3';
import { expect, vi } from 'vitest';
import { links, reply, routes } from '../../support/origin.js';
import type { StackCase } from '../support/stack-case.js';

const SHELL = '<div id="app"></div><script src="/app.js"></script>';
const ITEMS = ['/item/1', '/item/2', '/item/3'];

export default {
  title: "the renderer function shows pages in Lambda's Chromium, with web security on, and its cost is metered",
  missing: `${process.platform} ${process.arch}` === 'linux x64' ? undefined : "Lambda's Chromium needs x86-64 Linux",
  async prepare(serve) {
    const other = await serve(reply('not for that origin'));
    const script = `
      const read = (url) => fetch(url).then((response) => response.text(), () => 'refused');
      Promise.all([read('/data' + location.pathname), read('${other.url}/')]).then(([own, others]) => {
        document.querySelector('#app').innerHTML = '<h1>' + own + '</h1><p>' + others + '</p>';
      });`;
    const site = await serve(
      routes({
        '/': `<h1>Shop</h1>${links(ITEMS)}`,
        '/app.js': reply(script, { 'content-type': 'text/javascript' }),
        ...Object.fromEntries(ITEMS.map((path) => [path, SHELL])),
        ...Object.fromEntries(ITEMS.map((path) => [`/data${path}`, reply(`Name of ${path}`)])),
      }),
    );
    const source = {
      type: 'site',
      start: [site.url],
      follow: true,
      rate: 'unlimited',
      headers: { 'x-api-key': '${env:RENDERED_KEY}' },
      render: { mode: 'auto', waitFor: 'h1' },
      extract: [{ match: '/item/*', fields: { name: 'h1', others: 'p' } }],
    };
    const key = 'made-up-key-of-the-scripted-shop';
    return {
      sources: { rendered: source },
      env: { RENDERED_KEY: key },
      async check(stack) {
        const [summary] = await stack.json(['run', 'rendered', '--aws']);
        expect(summary).toMatchObject({ status: 'complete', inserts: 3, counts: { rendered: 3 } });
        const rows = (await stack.rows('rendered')).map(({ name, others }) => `${name}, ${others}`);
        expect(rows.sort()).toEqual(ITEMS.map((path) => `Name of ${path}, refused`));
        // Only the fetcher has the key, so these requests went through it.
        const asked = site.hits.filter(({ path }) => path.startsWith('/data/'));
        expect(asked.map(({ headers }) => headers['x-api-key'])).toEqual([key, key, key]);

        const [{ lines }] = await stack.json(['cost', 'rendered', '--aws']);
        expect(lines.find(({ item }: { item: string }) => item === 'rendererGbSeconds').usd).toBeGreaterThan(0);

        const s3 = new S3Client({ forcePathStyle: true });
        const { Buckets = [] } = await s3.send(new ListBucketsCommand());
        const Bucket = Buckets.find(({ Name }) => /renderer/i.test(Name ?? ''))?.Name;
        // Another case's `doctor` may be rendering its page just now.
        await vi.waitFor(
          async () => expect((await s3.send(new ListObjectsV2Command({ Bucket }))).KeyCount).toBe(0),
          60_000,
        );
      },
    };
  },
} satisfies StackCase;
