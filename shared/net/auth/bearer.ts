import * as z from 'zod';
import type { HttpRequest } from '../../base/http.js';
import { headerValue } from '../../base/options/values.js';
import { defineAuthType, withHeader } from './auth-type.js';

export function withBearer(request: HttpRequest, token: string): HttpRequest {
  return withHeader(request, 'authorization', `Bearer ${token}`);
}

export const bearer = defineAuthType({
  schema: z.strictObject({ type: z.literal('bearer'), token: z.string().min(1).pipe(headerValue) }),
  secretKeys: ['token'],
  layer:
    ({ token }) =>
    (next) =>
    (request) =>
      next(withBearer(request, token)),
});
