import { expect, test } from 'vitest';
import { serve } from '../../support/origin.js';
import { createProject } from '../../support/project.js';

test('credentials go to the named origin alone, and a private address that is not named gets no request', async () => {
  const list = (rows: () => object[]) => (_request: unknown, response: { end(text: string): void }) =>
    response.end(JSON.stringify(rows()));
  const other = await serve(list(() => [{ id: 'other' }]));
  const unnamed = await serve(
    list(() => []),
    { host: '127.0.0.2' },
  );
  const home = await serve((request, response, { pathname }) => {
    const parents = [`${home.url}/own`, `${other.url}/file?signature=x%3D`, `${unnamed.url}/file`];
    list(() => (pathname === '/parents' ? parents.map((url, id) => ({ id, url })) : [{ id: 'own' }]))(
      request,
      response,
    );
  });
  const request = {
    url: '{+parent.url}',
    params: { api_key: 'abc', k: '${env:A_TOKEN}', state: 'all' },
    headers: { 'x-tenant': 'word-in-header' },
  };
  const project = createProject(
    {
      defaults: { type: 'api', rate: 'unlimited', auth: { type: 'bearer', token: 'word-in-auth' } },
      sources: {
        p: { request: { url: `${home.url}/parents` } },
        get: { parent: 'p', request },
        post: { parent: 'p', request: { url: '{+parent.url}', form: { password: 'word' } } },
        path: { parent: 'p', request: { url: '{+parent.url}&next=/${env:A_TOKEN}/a' } },
      },
    },
    { A_TOKEN: 'word-in-param' },
  );
  await project.exits(3, 'run', 'p', 'get', 'post', 'path');

  expect(home.hitsOf('/own').find(({ method }) => method === 'GET')).toMatchObject({
    target: '/own?api_key=abc&k=word-in-param&state=all',
    headers: { authorization: 'Bearer word-in-auth', 'x-tenant': 'word-in-header' },
  });
  expect(other.hits.map(({ target }) => target).sort()).toEqual([
    '/file?signature=x%3D',
    '/file?signature=x%3D&state=all',
  ]);
  expect(JSON.stringify(other.hits)).not.toContain('word');
  expect([...unnamed.hits, ...unnamed.robotsHits]).toEqual([]);
  const failed = JSON.stringify(await project.json('failed'));
  expect(failed).toContain('its body may hold a credential');
  expect(failed).toMatch(/private/);
});
