// A paginator type is what `paginate.type` names in a config: its keys, and how to make its paginator from them.
import * as z from 'zod';
import type { Auth } from '../../../base/options/source-options.js';
import { count, headerName, path } from '../../../base/options/values.js';
import type { Marks } from './marks.js';
import type { Paginator } from './paginator.js';

export const param = z.string().min(1);

/** Where a parameter goes: in the URL's query, or in a JSON or form body. */
export const place = z.enum(['query', 'json', 'form']).default('query');

/** The keys that every paginator has. */
export const pagingKeys = {
  in: place,
  totalPath: path.optional(),
  totalHeader: headerName.optional(),
  sizeParam: param.optional(),
  size: count.optional(),
  hasMorePath: path.optional(),
};

/** The keys of paginators that count pages or rows. */
export const numberedKeys = { ...pagingKeys, stable: z.boolean().default(false) };

export interface PagingContext {
  marks: Marks;
  /** The token at the end of the list is kept as the source's cursor. */
  keepsLastToken: boolean;
  auth: Auth | undefined;
}

export interface PaginatorType<Options> {
  /** Each page gives a token for the next, which `incremental: {type: token}` can keep as its cursor. */
  givesToken?: boolean;
  create(options: Options, context: PagingContext): Paginator;
}

/** Infers the options that `create` gets from the schema, which must have `type` and the `pagingKeys`. */
export function definePaginator<Schema extends z.ZodObject>(
  definition: { options: Schema } & PaginatorType<z.output<Schema>>,
): { options: Schema } & PaginatorType<z.output<Schema>> {
  return definition;
}
