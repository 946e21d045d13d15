// The `paginate` key of a config, made from the list of paginator types.
import * as z from 'zod';
import type { PaginatorType } from './paginator-type.js';
import { PAGINATOR_TYPES } from './paginator-types.js';

type Schema = (typeof PAGINATOR_TYPES)[keyof typeof PAGINATOR_TYPES]['options'];

const schemas = Object.values(PAGINATOR_TYPES).map(({ options }) => options) as [Schema, ...Schema[]];

export const paginate = z.discriminatedUnion('type', schemas);

export type PagingOptions = z.output<typeof paginate>;

/** The definition of a paginator's type. Give its `create` those same options. */
export function paginatorTypeOf({ type }: PagingOptions): PaginatorType<PagingOptions> {
  return PAGINATOR_TYPES[type];
}
