import * as z from 'zod';
import { requestUrl } from '../../options/values.js';

export const feedOptions = { type: z.literal('feed'), url: requestUrl };

export type FeedOptions = z.output<z.ZodObject<typeof feedOptions>>;
