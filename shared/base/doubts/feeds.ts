// Doubts about a feed.
import type { Catalogue, Reader } from './wording.js';

type BrokenPaging = { page: number } & ({ cause: 'link'; link: string } | { cause: 'repeats' | 'limit' });

function brokenPaging(facts: BrokenPaging): string {
  if (facts.cause === 'link')
    return `Page ${facts.page} of the feed has a next link that cannot be fetched: ${facts.link}.`;
  return facts.cause === 'repeats'
    ? `Up to page ${facts.page}, each next link of the feed has led to the same entries again.`
    : `The feed has not ended after the limit of ${facts.page} pages.`;
}

export const FEED_DOUBTS = {
  'feed-unreadable': ({ entries, read }: { entries: number; read: number }) => ({
    message: `The feed holds ${entries} entries, and only ${read} could be read.`,
    remedy: 'Read it with a `parse` hook.',
  }),

  'feed-overflow': ({ entries }: { entries: number }, { source, weir }: Reader) => ({
    message: `None of the feed's ${entries} entries was in it at the last run, so others may have come and gone in between.`,
    remedy:
      `The next ${weir('run', source)} ends this doubt. Run more often with \`schedule\`, or set ` +
      '`overlap: false` if the feed replaces all its entries each time.',
  }),

  'feed-paging': (facts: BrokenPaging) => ({
    message: brokenPaging(facts),
    remedy: 'Set `paginate: false` to read the first page alone.',
  }),
} satisfies Catalogue;
