// What comes in is checked against these, and the files in schemas/ are written from them.

import * as z from 'zod';
import { DOUBT_KINDS } from '../../../base/doubts/doubt.js';
import { isHttpUrl } from '../../../base/options/values.js';
import { fitsUrlLimit, URL_LIMIT } from '../../../base/url-limits.js';
import { priority } from '../../../config/common.js';
import { USAGE_ITEMS } from '../../../store/meter/usage.js';
import { VALID_ID } from '../../runs/run-requests.js';
import type { EventDetails } from './types.js';

const whose = { stack: z.string().min(1), source: z.string().min(1).max(64) };
const id = z.string().regex(VALID_ID, 'expected up to 200 letters, digits and . _ - : + = @');
const count = z.int().min(0);
const share = z.number().min(0).max(1);
const time = z.iso.datetime();
const bound = z.string().trim().min(1).max(200);

export const SCHEMAS = {
  'Shard Sealed': z.object({
    ...whose,
    commit: count,
    run: z.string(),
    sealedAt: time,
    path: z.string(),
    location: z.string(),
    rows: count,
    bytes: count,
    checksum: z.string(),
    firstSeq: count,
    lastSeq: count,
  }),
  'Run Finished': z.object({
    ...whose,
    id: z.string(),
    kind: z.enum(['run', 'full', 'backfill', 'retry', 'add']),
    status: z.enum(['complete', 'partial', 'cancelled', 'refused']),
    reasons: z.array(z.string()),
    stoppedBy: z
      .object({
        why: z.enum(['cancelled', 'requests', 'time', 'usd', 'proxies', 'refused', 'failed']),
        message: z.string(),
      })
      .optional(),
    doubts: z.array(z.object({ kind: z.enum(DOUBT_KINDS), times: count, message: z.string(), remedy: z.string() })),
    mode: z.enum(['full', 'incremental', 'backfill', 'added']).optional(),
    start: time,
    end: time,
    requests: count,
    errors: count,
    successes: count,
    failures: count,
    waiting: count,
    rows: count,
    inserts: count,
    updates: count,
    deletes: count,
    shards: count,
    counts: z.record(z.string(), z.number()),
    cost: z.object({
      metered: z.boolean(),
      usd: z.number().min(0),
      pricesOf: z.iso.date().optional(),
      memoryMb: count.optional(),
      usage: z.record(z.enum(USAGE_ITEMS), z.number().min(0)).optional(),
    }),
    emptiedFields: z
      .array(z.object({ field: z.string(), fill: share, usualFill: share, sinceRun: z.string() }))
      .optional(),
    cursorTime: time.optional(),
  }),
  'Run Requested': z.strictObject({
    ...whose,
    id: id.optional(),
    full: z.boolean().optional(),
    from: bound.optional(),
    to: bound.optional(),
  }),
  'URLs Added': z.strictObject({
    ...whose,
    id: id.optional(),
    urls: z
      .array(
        z
          .string()
          .refine(isHttpUrl, 'expected a URL that starts with http:// or https://')
          .refine(fitsUrlLimit, `this URL is over ${URL_LIMIT}`),
      )
      .min(1),
    priority: priority.optional(),
  }),
} satisfies { [Type in keyof EventDetails]: z.ZodType<EventDetails[Type]> };
