import * as z from 'zod';
import { requestUrl } from '../../base/options/values.js';
import { reconcile } from '../rest/schema.js';

export const feedOptions = {
  type: z.literal('feed'),
  url: requestUrl,
  reconcile: reconcile.prefault('7d'),
  overlap: z.boolean().default(true),
  paginate: z.boolean().default(true),
};

export type FeedOptions = z.output<z.ZodObject<typeof feedOptions>>;
