import { createHmac } from 'node:crypto';
import * as z from 'zod';
import { defineAuthType, withHeader } from '../../../shared/net/auth/auth-type.js';

export const hmac = defineAuthType({
  schema: z.strictObject({ type: z.literal('hmac'), secret: z.string().min(1) }),
  secretKeys: ['secret'],
  layer({ secret }) {
    const sign = (url: string): string => createHmac('sha256', secret).update(url).digest('hex');
    return (next) => (request) => next(withHeader(request, 'x-signature', sign(request.url)));
  },
});
