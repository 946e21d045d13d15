// A site whose pages need a session, which a form with a single-use token gives.
import { text } from 'node:stream/consumers';
import { type Handler, HTML, links } from './origin.js';

export function membersSite(pages: number) {
  const state = {
    password: 'made-up p&ss=wörd+1',
    sessions: new Set<string>(),
    /** Every session ends once this many reports have been served. */
    expireAt: Number.POSITIVE_INFINITY,
    served: 0,
    posts: 0,
    logins: 0,
    /** What a stranger gets in a page's place. */
    turnAway: 'redirect' as 'redirect' | 'via' | 'form' | '403' | 'box',
    /** What a wrong password gets. */
    refuse: 'form' as 'form' | 'notice',
    signOutLinks: links(['/logout', '/index.php?title=Special:UserLogout']),
    closed: [] as string[],
  };
  const tokens = new Map<string, string>();
  let visitors = 0;

  const handle: Handler = async (request, response, { pathname }) => {
    const cookie = /\bsid=([^;]*)/.exec(request.headers.cookie ?? '')?.[1] ?? '';
    const send = (status: number, body: string, headers = {}) =>
      response.writeHead(status, { ...HTML, ...headers }).end(body);
    // As on many sites, one cookie names a stranger before the login and the member after it.
    const showForm = (status = 200, beside = '') => {
      const visitor = `stranger-${++visitors}`;
      tokens.set(`t+${visitors}/=`, visitor);
      const form = `<form action="/search"><input name="q"></form><form method="post" action="/session">
        <input type="hidden" name="csrf" value="t+${visitors}/="><input name="user"><input type="password" name="password"></form>`;
      send(
        status,
        `<h1>Sign in</h1>${beside}${form}`,
        state.sessions.has(cookie) ? {} : { 'set-cookie': `sid=${visitor}; Path=/` },
      );
    };
    if (pathname === '/login') return showForm();
    if (pathname === '/gate') return send(302, '', { location: state.sessions.has(cookie) ? '/account' : '/login' });
    if (pathname === '/session') {
      state.posts++;
      const form = new URLSearchParams(await text(request));
      if (tokens.get(`${form.get('csrf')}`) !== cookie || !tokens.delete(`${form.get('csrf')}`))
        return send(403, 'Bad token');
      if (form.get('user') !== 'ada' || form.get('password') !== state.password)
        return state.refuse === 'form' ? showForm() : send(200, 'That did not work.');
      const session = `made-up-session-${++state.logins}`;
      state.sessions.add(session);
      return send(302, '', { location: '/account', 'set-cookie': `sid=${session}; Path=/; HttpOnly` });
    }
    if (/logout/i.test(`${request.url}`)) state.sessions.delete(cookie);
    if (!state.sessions.has(cookie) || state.closed.includes(pathname)) {
      if (state.turnAway === 'box') return showForm(200, `<p>${'A teaser for strangers. '.repeat(30)}</p>`);
      if (state.turnAway === 'form' || state.turnAway === '403') return showForm(state.turnAway === 'form' ? 200 : 403);
      const stranger = state.sessions.has(cookie) ? {} : { 'set-cookie': 'sid=stranger; Path=/' };
      return send(302, '', { location: state.turnAway === 'via' ? '/gate' : `/login?next=${pathname}`, ...stranger });
    }
    if (pathname === '/account') return send(200, `<h1>Welcome</h1>${state.signOutLinks}`);
    const reports = Array.from({ length: pages }, (_, at) => `/reports/${at}`);
    if (pathname === '/') return send(200, state.signOutLinks + links([...reports, '/login']));
    if (++state.served === state.expireAt) state.sessions.clear();
    send(200, `<h1>Report ${pathname.slice(9)}</h1><p class="session">${cookie}</p>${state.signOutLinks}`);
  };
  return { state, handle };
}
