import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { testBench } from '../../support/engine.js';
import { HTML, serve } from '../../support/origin.js';

test('each form is posted in every run, with no validator, and is a page of its own even behind a redirect', async () => {
  const posted: string[] = [];
  const origin = await serve(async (request, response, url) => {
    if (request.headers['if-none-match']) return response.writeHead(412).end();
    if (url.pathname === '/results') return response.writeHead(200, HTML).end('<h1>Redirected</h1>');
    if (request.method !== 'POST') return response.writeHead(404).end();
    const body = await text(request);
    posted.push(`${request.headers['content-type']} ${body}`);
    if (body.startsWith('page')) return response.writeHead(303, { location: '/results' }).end();
    response.writeHead(200, { ...HTML, etag: '"1"' }).end(`<h1>${new URLSearchParams(body).get('q')}</h1>`);
  });
  const forms = [{ q: 'desk & café', in: ['a', 'b'] }, { page: 1 }, { page: 2 }];
  const start = forms.map((form) => ({ url: '/search', form }));
  const bench = testBench({
    type: 'site',
    baseUrl: origin.url,
    start,
    rate: 'unlimited',
    extract: [{ fields: { title: 'h1' } }],
  });
  expect(await bench.run()).toMatchObject({ status: 'complete', inserts: 3 });
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 0 });

  const bodies = ['page=1', 'page=2', 'q=desk+%26+caf%C3%A9&in=a&in=b'];
  expect(posted.sort()).toEqual(bodies.flatMap((body) => Array(2).fill(`application/x-www-form-urlencoded ${body}`)));
  expect((await bench.rows()).map(({ _weir, title }) => [_weir.key, title]).sort()).toEqual(
    bodies.map((body, at) => [`${origin.url}/search#form:${body}`, at < 2 ? 'Redirected' : 'desk & café']),
  );
});
