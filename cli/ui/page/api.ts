import type { CallName, Calls } from '../calls.js';

const STORED_TOKEN = 'weir-token';

/** The server has refused the token, or there is none. */
export class NotAllowed extends Error {}

/** The token from the address. It is stored only once the server has taken it, since any site can link to this one. */
let offered: string | undefined;

/** Takes the token out of the address, so that it is not in a bookmark, a copied link or a shared screen. */
export function takeToken(): void {
  const params = new URLSearchParams(location.hash.slice(1));
  const token = params.get('token');
  if (token === null) return;
  offered = token.replace(/[^\w-]/g, '');
  params.delete('token');
  history.replaceState(null, '', `#${params}`);
}

export async function ask<Name extends CallName>(
  name: Name,
  input: Calls[Name]['input'],
): Promise<Calls[Name]['result']> {
  const token = offered;
  const response = await fetch(`/api/${name}`, {
    method: 'POST',
    headers: {
      authorization: `Bearer ${token ?? localStorage.getItem(STORED_TOKEN)}`,
      'content-type': 'application/json',
    },
    body: JSON.stringify(input),
  }).catch(() => {
    throw new Error('Weir does not answer. Is `weir ui` still running?');
  });
  if (token !== undefined) {
    if (response.ok) localStorage.setItem(STORED_TOKEN, token);
    if (offered === token && (response.ok || response.status === 401)) offered = undefined;
  }
  const body = await response.json();
  if (!response.ok) throw new (response.status === 401 ? NotAllowed : Error)(body.error);
  return body;
}
