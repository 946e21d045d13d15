import * as z from 'zod';
import { chainPaginator } from '../../../shared/sources/api/paging/chain.js';
import { definePaginator, pagingKeys, param } from '../../../shared/sources/api/paging/paginator-type.js';

/** Each page names the next in its `Next-Page` header, which goes back as the parameter `param`. */
export const nextPagePaging = definePaginator({
  options: z.strictObject({ type: z.literal('nextPage'), ...pagingKeys, param }),
  create: (options, { marks }) =>
    chainPaginator(
      {
        noun: 'Next-Page header',
        isCursor: false,
        tokenOf: ({ response }) => response.headers['next-page'],
        ask: (value) => ({ params: value === undefined ? [] : [{ in: options.in, name: options.param, value }] }),
      },
      marks,
    ),
});
