import * as z from 'zod';
import type { Redactor } from '../../base/options/source-options.js';
import { defineAuthType, withHeader } from './auth-type.js';

/** The encoded pair is as good as the password, and a server may echo it, so it is a secret too. */
export function basicAuthorization(username: string, password: string, redactor: Redactor): string {
  const encoded = Buffer.from(`${username}:${password}`).toString('base64');
  redactor.learn(encoded);
  return `Basic ${encoded}`;
}

export const basic = defineAuthType({
  schema: z.strictObject({ type: z.literal('basic'), username: z.string(), password: z.string().default('') }),
  secretKeys: ['password'],
  logins: ({ username, password }) => [`${username}:${password}`],
  layer({ username, password }, { redactor }) {
    const authorization = basicAuthorization(username, password, redactor);
    return (next) => (request) => next(withHeader(request, 'authorization', authorization));
  },
});
