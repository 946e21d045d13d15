// Doubts about an API's list: how it pages, and where it ends.
import type { Catalogue, Reader, Wording } from './wording.js';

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

export interface UnreadPage {
  at: string;
  in: 'body' | 'header';
  form: 'link' | 'token' | 'flag';
  /** The config has `paginate`. */
  paginates: boolean;
}

function pagingFor({ at, in: place, form }: UnreadPage): string {
  if (form === 'flag') return 'Set `paginate` as the manual of the API says';
  if (at === 'Link' && place === 'header') return 'Set `paginate: {type: link}`';
  const where = `${place === 'body' ? 'path' : 'header'}: ${/^[\w.-]+$/.test(at) ? at : `'${at}'`}`;
  return form === 'link' && place === 'body'
    ? `Set \`paginate: {type: link, ${where}}\``
    : `Set \`paginate: {type: token, ${where}}\`, with the \`param\` that takes the token`;
}

function nextPageUnread(facts: UnreadPage): Wording {
  const place = facts.in === 'body' ? `at \`${facts.at}\`` : `in its \`${facts.at}\` header`;
  const cause = facts.paginates ? '`paginate` finds none where it looks' : 'the source has no `paginate`';
  return {
    message: `The response offers a next page ${place}, but ${cause}.`,
    remedy: `${pagingFor(facts)}. If one page is all that you want, set \`paginate: false\`.`,
  };
}

export interface SharedKey {
  key: string;
  /** One in which the two records differ, if both could be read. */
  field?: string | undefined;
  within: 'response' | 'lists';
}

function sharedKey({ key, field, within }: SharedKey, { source, weir }: Reader): Wording {
  const where = within === 'response' ? 'in one response' : 'under two parents or `forEach` values';
  const hint =
    within === 'lists' ? ' (`fromParent` copies a field of the parent, and `transform.set` a `forEach` value)' : '';
  return {
    message: `Different records share the key "${key}" ${where}${field ? `: they differ in \`${field}\`` : ''}. Only one is kept.`,
    remedy:
      `Add a field that tells them apart to \`key\`${hint}, and run ${weir('run', source, '--rekey')}. ` +
      'If they are versions of one record, set `conflicts: last`.',
  };
}

export interface DisorderedList {
  field: string;
  within: 'page' | 'pages';
  /** Two values of the field, in the order that the list gave them. */
  first: string;
  second: string;
}

export const LIST_DOUBTS = {
  'next-page-unread': nextPageUnread,

  'hole-in-list': ({ offset, param }: { offset: number; param: string }) => ({
    message: `The list seems to end after ${offset} records, but a higher "${param}" gives more: the server withholds some rows.`,
    remedy: 'Set `paginate.stable: true` and `paginate.size` to step over empty pages, or page by number or token.',
  }),

  'link-lost-filter': ({ origin, param }: { origin: string; param: string }) => ({
    message: `The next link leads to another origin, ${origin}, and lacks the param "${param}", so it was not followed.`,
    remedy: 'Set `paginate.type` to `page` or `offset`, or put that origin in `request.url`.',
  }),

  'error-in-response': ({ field, said }: { field: string; said: string }) => ({
    message: `A response has no records, and its \`${field}\` says: ${said}`,
    remedy: `Run again once that is mended. If it only means that there is nothing, add \`responses: [{path: ${field}, means: end}]\`, with \`contains\` for its words.`,
  }),

  'request-redirected': ({ status, to }: { status: number; to: string }) => ({
    message: `A POST is redirected (${status}) to another origin, ${to}, where its body is not sent.`,
    remedy: 'If the API has moved there, put that address in `request.url`.',
  }),

  'shared-key': sharedKey,

  'parent-incomplete': ({ parent }: { parent: string }, { source, weir }: Reader) => ({
    message: `The parent source "${parent}" has had no complete run, so some parents may be missing.`,
    remedy: `Run ${weir('run', parent, source)}, and mend whatever keeps "${parent}" from completing.`,
  }),

  'parents-not-found': ({ asked }: { asked: number }) => ({
    message: `Every parent that was asked for (${asked}) answered 404 or 410.`,
    remedy:
      'Check `request.url` and `auth`. If that is how the API says that a parent has no records, add ' +
      '`responses: [{status: [404, 410], means: end}]`.',
  }),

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

  'short-of-total': ({
    path,
    header,
    found,
    total,
  }: {
    path?: string;
    header?: string;
    found: number;
    total?: number;
  }) => {
    const key = header === undefined ? '`totalPath`' : '`totalHeader`';
    return {
      message:
        total === undefined
          ? `No response had a count at ${key} (${header ?? path}).`
          : `The list gave ${found} distinct records, short of the server's own count of ${total} at ${key} (${header ?? path}).`,
      remedy: `Check \`paginate\` and \`key\`, or remove ${key} if the count is only an estimate.`,
    };
  },

  'out-of-order': ({ field, within, first, second }: DisorderedList) => ({
    message:
      `The list is not newest first, as \`stopAtCursor\` needs: ${within === 'page' ? 'within a page' : 'from one page to the next'}, ` +
      `\`${field}\` rises from ${first} to ${second}.`,
    remedy: `Ask for descending order of \`${field}\` in \`request.params\`. If the API has none, remove \`incremental\`.`,
  }),

  'cursor-too-large': ({ lists, limit }: { lists: number; limit: number }) => ({
    message: `The cursors of the ${lists} lists of \`forEach\` are over the limit of ${limit} bytes together.`,
    remedy: 'Divide the values among several sources.',
  }),

  'no-cursor': ({ type, field }: { type: string; field?: string | undefined }) => ({
    message: `The walk found no ${type} ${field === undefined ? 'from `paginate`' : `at \`incremental.field\` (${field})`}, so there is no cursor to keep.`,
    remedy: 'Check that path.',
  }),
} satisfies Catalogue;
