import type { Layer } from '../../base/http.js';
import type { Redactor } from '../../base/options/source-options.js';
import { withHeader } from './bearer.js';

/** The encoded pair is as good as the password, and a server may echo it, so it is a secret too. */
export function basicAuthorization(username: string, password: string, redactor: Redactor): string {
  const encoded = Buffer.from(`${username}:${password}`).toString('base64');
  redactor.learn(encoded);
  return `Basic ${encoded}`;
}

export function basic({ username, password }: { username: string; password: string }, redactor: Redactor): Layer {
  const authorization = basicAuthorization(username, password, redactor);
  return (next) => (request) => next(withHeader(request, 'authorization', authorization));
}
