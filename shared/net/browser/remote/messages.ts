// What the fetcher and the renderer function say to each other during one invocation of the renderer.
import * as z from 'zod';
import type { PageAnswer, RenderJob } from '../renderer.js';

/** The invocation's input. */
export interface RenderEvent {
  token: string;
}

/** A script's body crosses once, with a number in `keptAs`. Later answers have the number and no body. */
export type SentAnswer = Omit<PageAnswer, 'body'> & { body?: string; keptAs?: number };

export type ToRenderer =
  | { type: 'render'; page: number; job: RenderJob }
  | { type: 'answer'; page: number; request: number; answer: SentAnswer | undefined }
  | { type: 'cancel'; page: number }
  | { type: 'alive' }
  | { type: 'end' };

/** The fetcher says `alive` this often, and a renderer that misses three of them takes the fetcher for dead. */
export const ALIVE_MS = 20_000;

/** `reads` and `writes` are the renderer's calls to the bucket since its last result. */
const result = { page: z.int(), reads: z.int().min(0), writes: z.int().min(0) };

/** The renderer runs strangers' scripts with no sandbox but Lambda's, so the fetcher checks what it says. */
export const toFetcher = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('request'),
    page: z.int(),
    request: z.int(),
    asked: z.object({
      kind: z.enum(['start', 'page', 'frame', 'script', 'style', 'data']),
      url: z.string().regex(/^https?:/),
      method: z.string(),
      headers: z.record(z.string(), z.string()),
      body: z.string().optional(),
    }),
  }),
  z.object({
    type: z.literal('rendered'),
    ...result,
    rendered: z.looseObject({ html: z.string(), waitedInVain: z.boolean(), streams: z.array(z.string()) }),
  }),
  z.object({
    type: z.literal('failed'),
    ...result,
    kind: z.enum(['network', 'server', 'parse', 'empty', 'fatal']),
    message: z.string(),
  }),
]);

export type ToFetcher = z.output<typeof toFetcher>;
