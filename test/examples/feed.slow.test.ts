import { hash } from 'node:crypto';
import { expect, test } from 'vitest';
import { type Handler, routes } from '../support/origin.js';
import { example } from './example.js';

const item = (number: number) => `<item>
  <title><![CDATA[Release ${number} & notes]]></title>
  <link>https://blog.example/release/${number}</link>
  <guid isPermaLink="false">/release/${number}</guid>
  <pubDate>${new Date(Date.UTC(2024, 0, number)).toUTCString()}</pubDate>
</item>`;

/** RSS 2.0 with the three newest posts, and a 304 for a reader that has them. */
function blog(posts: number[]): Handler {
  return (request, response) => {
    const items = posts.slice(-3).reverse().map(item).join('');
    const about = '<title>Blog</title><link>https://blog.example/</link><description>Releases</description>';
    const etag = `"${hash('sha1', items)}"`;
    if (request.headers['if-none-match'] === etag) return response.writeHead(304, { etag }).end();
    return response
      .writeHead(200, { 'content-type': 'application/xml', etag })
      .end(`<?xml version="1.0" encoding="utf-8"?><rss version="2.0"><channel>${about}${items}</channel></rss>`);
  };
}

test('reads the posts, pays a 304 while there is no other, and then writes only the new one', async () => {
  const posts = [1, 2, 3];
  const { run, rows, changes } = await example('feed', routes({ '/en/feed/blog.xml': blog(posts) }));
  expect(await run()).toMatchObject({ status: 'complete', inserts: 3 });
  expect((await rows())[0]).toMatchObject({
    url: 'https://blog.example/release/1',
    title: 'Release 1 & notes',
    published: 'Mon, 01 Jan 2024 00:00:00 GMT',
  });

  expect(await run()).toMatchObject({ status: 'complete', rows: 0, counts: { unchanged: 1 } });
  posts.push(4);
  await run();
  expect(await changes()).toEqual(posts.map((number) => `insert /release/${number}`));
});
