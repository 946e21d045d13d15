import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { setCursor } from '../../shared/engine/state/cursors.js';
import { reply, serve } from '../support/origin.js';
import { createProject } from '../support/project.js';
import { embeddedStore } from '../support/stores.js';

test('a cursor is printed without its credential, and can be set from what was printed', async () => {
  const KEY = 'made+up/key=';
  const link = (after: number) => `${origin.url}/?key=${encodeURIComponent(KEY)}&after=${after}`;
  const origin = await serve((...asked) => reply(JSON.stringify({ data: [], delta: link(1) }))(...asked));
  const request = { url: origin.url, params: { key: '${env:KEY}' } };
  const source = { type: 'api', request, records: 'data', incremental: { type: 'token', field: 'delta' } };
  const project = createProject({ sources: { s: source } }, { KEY });
  const askedAfter = async (cursor: object) => {
    expect((await project.ok('cursor', 'set', 's', JSON.stringify(cursor))).stdout).not.toContain('made');
    await project.ok('run');
    return origin.url + origin.hits.at(-1)?.target;
  };

  await project.ok('run');
  const [{ cursor }] = await project.json('cursor', 'show');
  expect(cursor).toEqual({ token: `${origin.url}/?key=\${env:KEY}&after=1` });
  expect(await askedAfter({ token: cursor.token.replace('after=1', 'after=5') })).toBe(link(5));

  // As release 0.1.0 stored it.
  await setCursor(embeddedStore(join(project.dir, '.weir')), 's', { token: link(7) }, 'old');
  const history = await project.json('cursor', 'history');
  expect(JSON.stringify(history)).not.toContain('made');
  expect(await askedAfter(history[0].cursor)).toBe(link(7));
});

test('preview keeps a rotated refresh token, even before there is a store', async () => {
  const presented: (string | null)[] = [];
  const origin = await serve(async (request, response, url) => {
    if (url.pathname !== '/token') return response.end('[{"id":1}]');
    presented.push(new URLSearchParams(await text(request)).get('refresh_token'));
    return response.end(JSON.stringify({ access_token: 'access', refresh_token: 'second', expires_in: 0.001 }));
  });
  const auth = { type: 'oauth2', tokenUrl: `${origin.url}/token`, clientId: 'weir', refreshToken: 'first' };
  const project = createProject({ sources: { s: { type: 'api', request: { url: origin.url }, auth } } });
  await project.ok('preview', 's');
  await project.ok('run');
  expect(presented).toEqual(['first', 'second']);
});
