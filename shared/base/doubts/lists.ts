// Doubts about an API's list: how it pages, and where it ends.
import type { Catalogue, Wording } from './wording.js';

const CHECK_PAGING = 'Check `paginate`, or say how the list ends with `hasMorePath` or a `responses` rule.';

/** `noun` is what leads from one page to the next: a token, a link or an id. */
export interface AtPage {
  page: number;
  noun: string;
}

type EndlessList =
  | ({ cause: 'cycle' } & AtPage)
  | ({ cause: 'empty-pages'; limit: number } & AtPage)
  | { cause: 'requests'; limit: number };

type PagingIgnored =
  ({ by: 'token' } & AtPage) | { by: 'number'; param: string; position: number } | { by: 'time-and-id' };

type MovingList =
  { by: 'sweeps'; sweeps: number; lost: number } | { by: 'overlap'; offset: number; param: string; pageLength: number };

function endlessList(facts: EndlessList): string {
  if (facts.cause === 'requests') return `The list has not ended after the limit of ${facts.limit} requests.`;
  return facts.cause === 'cycle'
    ? `At page ${facts.page}, the ${facts.noun}s form a cycle: the server gave one that it had given before.`
    : `At page ${facts.page}, the server has given ${facts.limit} empty pages in a row, each with a new ${facts.noun}.`;
}

function pagingIgnored(facts: PagingIgnored): Wording {
  switch (facts.by) {
    case 'token':
      return {
        message: `At page ${facts.page}, the server has given the same records four times: it ignores the ${facts.noun}.`,
        remedy: CHECK_PAGING,
      };
    case 'number':
      return {
        message:
          `The server gave the same page for four values of "${facts.param}" in a row, up to ${facts.position}: ` +
          'it ignores or clamps the offset or page number.',
        remedy: 'Check `paginate.param`, or narrow the list with `incremental` windows.',
      };
    case 'time-and-id':
      return {
        message: 'A full page held nothing past the time and id that were asked for.',
        remedy: 'Check `incremental.idField`, `idParam` and `format`, or add `paginate`.',
      };
  }
}

function movingList(facts: MovingList): Wording {
  if (facts.by === 'sweeps') {
    return {
      message:
        `The list was still moving after ${facts.sweeps} sweeps: the last lacked ${facts.lost} of the records of the ` +
        'one before, and a deletion during a sweep can hide another record.',
      remedy: 'Run again, or page by offset or token if the API can.',
    };
  }
  const message = `No page after offset ${facts.offset} could be shown to overlap the one before.`;
  if (facts.pageLength === 1)
    return { message, remedy: 'Pages of one record cannot overlap: ask for more, or set `paginate.stable`.' };
  return {
    message,
    remedy:
      `The list moves faster than it is read, the server ignores, rounds or clamps the offset "${facts.param}", or a ` +
      'field changes with every request and belongs in `ignore`.',
  };
}

export const LIST_DOUBTS = {
  'no-next-token': ({ page, noun, limit }: AtPage & { limit?: number }) => ({
    message:
      limit === undefined
        ? `At page ${page}, the server says there is more, but gives no ${noun}.`
        : `At page ${page}, the ${noun} is over the limit of ${limit} characters.`,
    remedy: CHECK_PAGING,
  }),

  'endless-list': (facts: EndlessList) => ({ message: endlessList(facts), remedy: CHECK_PAGING }),

  'paging-ignored': pagingIgnored,

  'moving-list': movingList,

  'token-expired': ({ walks, error }: { walks: number; error: string }) => ({
    message: `The token expired in each of ${walks} walks of the list (${error}).`,
    remedy: 'Raise `rate` or the page size, or narrow the list with `incremental` windows.',
  }),

  'window-full': ({ maxResults }: { maxResults: number }) => ({
    message: `A window holds \`maxResults\` (${maxResults}) records and cannot be split, so the server may have held some back.`,
    remedy: 'Set `incremental.endParam` and a finer `format`, or narrow the request.',
  }),

  'short-of-total': ({ path, found, total }: { path: string; found: number; total?: number }) => ({
    message:
      total === undefined
        ? `No response had a count at \`totalPath\` (${path}).`
        : `The list ended after ${found} records, short of the server's own count of ${total} at \`totalPath\` (${path}).`,
    remedy: 'Check `paginate`, or remove `totalPath` if the count is only an estimate.',
  }),

  'no-cursor': ({ type, field }: { type: string; field?: string | undefined }) => ({
    message: `The walk found no ${type} ${field === undefined ? 'from `paginate`' : `at \`incremental.field\` (${field})`}, so there is no cursor to keep.`,
    remedy: 'Check that path.',
  }),
} satisfies Catalogue;
