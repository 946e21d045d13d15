// Doubts about a feed.
import type { Catalogue } from './wording.js';

export const FEED_DOUBTS = {
  'feed-unreadable': ({ entries, read }: { entries: number; read: number }) => ({
    message: `The feed holds ${entries} entries, and only ${read} could be read.`,
    remedy: 'Read it with a `parse` hook.',
  }),
} satisfies Catalogue;
