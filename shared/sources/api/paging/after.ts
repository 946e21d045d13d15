import { Failure } from '../../../base/failures.js';
import { compilePath } from '../../../base/records/path.js';
import type { PagingOptions } from '../schema.js';
import type { Chain } from './chain.js';

export function afterChain(options: PagingOptions<'after'>): Chain {
  const field = compilePath(options.field);
  return {
    noun: `"${options.param}" token`,
    kept: false,
    tokenOf({ records, more }) {
      const last = records.at(-1);
      const value = last && field.get(last);
      if (!last || more === false || (value ?? '') !== '') return value;
      throw new Failure('fatal', `The page's last record has no \`paginate.field\` (${options.field}) to go on from.`);
    },
    ask: (value) => ({ params: value === undefined ? [] : [{ in: options.in, name: options.param, value }] }),
    // A server that starts *at* the value ends with a short page of the rows that hold it.
    ends: (page, stuck, longest) => page.length === 0 || (stuck && page.length < longest && page.more !== true),
  };
}
