import type { SourceOptions } from '../../../base/options/source-options.js';
import type { Param } from '../../rest/build-request.js';
import type { Incremental } from '../incremental/incremental.js';
import type { ApiOptions } from '../schema.js';
import { keysetPaginator } from './keyset.js';
import { marksFor } from './marks.js';
import { type Paginator, unpaged } from './paginator.js';
import { paginatorTypeOf } from './registry.js';
import { tokenParams } from './token.js';

export function createPaginator(config: SourceOptions & ApiOptions, cursor: Incremental | undefined): Paginator {
  const { paginate, incremental } = config;
  if (paginate === false) return unpaged;
  if (!paginate)
    return cursor && incremental && 'idField' in incremental && incremental.idField ? keysetPaginator(cursor) : unpaged;
  const pagingPath = 'path' in paginate ? paginate.path : undefined;
  const keepsLastToken = incremental?.type === 'token' && (incremental.field ?? pagingPath) === pagingPath;
  return paginatorTypeOf(paginate).create(paginate, { marks: marksFor(config), keepsLastToken, auth: config.auth });
}

/**
 * The params that do not depend on the position: the page size and, on the first page, `initial`. A cursor or token
 * with the same name overrides them.
 */
export function standingParams(paginate: ApiOptions['paginate'], isFirst: boolean): Param[] {
  if (!paginate) return [];
  const { in: place, sizeParam, size } = paginate;
  const params = sizeParam === undefined || size === undefined ? [] : [{ in: place, name: sizeParam, value: size }];
  if (!isFirst || !('initial' in paginate) || paginate.initial === undefined) return params;
  return [...params, ...tokenParams(paginate, paginate.initial ?? (place === 'json' ? null : ''))];
}
