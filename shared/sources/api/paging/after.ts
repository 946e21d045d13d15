import * as z from 'zod';
import { Failure } from '../../../base/failures.js';
import { path } from '../../../base/options/values.js';
import { compilePath } from '../../../base/records/path.js';
import { json } from '../../rest/schema.js';
import { type Chain, chainPaginator } from './chain.js';
import { definePaginator, pagingKeys, param } from './paginator-type.js';

const afterOptions = z.strictObject({
  type: z.literal('after'),
  ...pagingKeys,
  field: path.default('id'),
  param,
  initial: json.optional(),
});

type AfterOptions = z.output<typeof afterOptions>;

function afterChain(options: AfterOptions): Chain {
  const field = compilePath(options.field);
  return {
    noun: `"${options.param}" token`,
    isCursor: false,
    tokenOf({ records, more }) {
      const last = records.at(-1);
      const value = last && field.get(last);
      if (!last || more === false || (value ?? '') !== '') return value;
      throw new Failure('fatal', `The page's last record has no \`paginate.field\` (${options.field}) to go on from.`);
    },
    ask: (value) => ({ params: value === undefined ? [] : [{ in: options.in, name: options.param, value }] }),
    // Some servers include the record that the token names. Their last page is short and gives the same token again.
    ends: (page, stuck, longest) => page.length === 0 || (stuck && page.length < longest && page.more !== true),
  };
}

export const afterPaging = definePaginator({
  options: afterOptions,
  givesToken: true,
  create: (options, { marks }) => chainPaginator(afterChain(options), marks),
});
