// An API whose login gives a token, or a cookie, that is good for a number of requests.
import { text } from 'node:stream/consumers';
import type { Handler } from './origin.js';

export function tokenApi({ orders = 6, uses = 1000 } = {}) {
  const state = { password: 'made-up-password', posts: 0, logins: 0, usesLeft: 0 };
  const handle: Handler = async (request, response, url) => {
    const send = (status: number, body: object, headers = {}) =>
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
    if (url.pathname === '/api/token/') {
      state.posts++;
      const body = await text(request);
      const isJson = request.headers['content-type'] === 'application/json';
      const password = isJson ? JSON.parse(body).password : new URLSearchParams(body).get('password');
      if (password !== state.password) return send(401, { detail: `No account has ${password}` });
      state.usesLeft = uses;
      const token = `made-up-token-${++state.logins}`;
      return isJson ? send(200, { access: token }) : send(200, {}, { 'set-cookie': `session=${token}; Path=/` });
    }
    const { authorization, cookie, 'x-token': header } = request.headers;
    const token = `made-up-token-${state.logins}`;
    const isKnown = authorization === `Bearer ${token}` || cookie === `session=${token}` || header === `Token ${token}`;
    if (!isKnown || state.usesLeft-- <= 0) return send(401, {});
    const id = Number(url.searchParams.get('page') ?? 1);
    send(200, {
      results: [{ id, echo: token }],
      next: id < orders ? `${url.origin}/api/orders/?page=${id + 1}` : null,
    });
  };
  return { state, handle };
}
