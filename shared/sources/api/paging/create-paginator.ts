import type { SourceOptions } from '../../../base/options/source-options.js';
import type { Param } from '../../rest/build-request.js';
import type { Incremental } from '../incremental/incremental.js';
import type { ApiOptions } from '../schema.js';
import { afterChain } from './after.js';
import { chainPaginator } from './chain.js';
import { keysetPaginator } from './keyset.js';
import { linkChain } from './link.js';
import { marksFor } from './marks.js';
import { offsetPaginator } from './offset.js';
import { pagePaginator } from './page.js';
import { type Paginator, unpaged } from './paginator.js';
import { tokenChain, tokenParams } from './token.js';

export function createPaginator(config: SourceOptions & ApiOptions, cursor: Incremental | undefined): Paginator {
  const { paginate, incremental } = config;
  if (paginate === false) return unpaged;
  if (!paginate)
    return cursor && incremental && 'idField' in incremental && incremental.idField ? keysetPaginator(cursor) : unpaged;
  const marks = marksFor(config);
  const pagingPath = 'path' in paginate ? paginate.path : undefined;
  const kept = incremental?.type === 'token' && (incremental.field ?? pagingPath) === pagingPath;
  switch (paginate.type) {
    case 'offset':
      return paginate.stable ? pagePaginator(paginate, marks) : offsetPaginator(paginate, marks);
    case 'page':
      return pagePaginator(paginate, marks);
    case 'token':
      return chainPaginator(tokenChain(paginate, kept), marks);
    case 'after':
      return chainPaginator(afterChain(paginate), marks);
    case 'link':
      return chainPaginator(linkChain(paginate, kept, config.auth), marks);
  }
}

/** The page size, and on a list's first page `initial`. A cursor or a token of the same name takes their place. */
export function standingParams(paginate: ApiOptions['paginate'], isFirst: boolean): Param[] {
  if (!paginate) return [];
  const { in: place, sizeParam, size } = paginate;
  const params = sizeParam === undefined || size === undefined ? [] : [{ in: place, name: sizeParam, value: size }];
  if (!isFirst || !('initial' in paginate) || paginate.initial === undefined) return params;
  return [...params, ...tokenParams(paginate, paginate.initial ?? (place === 'query' ? '' : null))];
}
