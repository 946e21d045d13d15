// How the rest of Weir learns about a source's type. No code outside `sources/` compares a type's name.
import type * as z from 'zod';
import type { SourceOptions } from '../base/options/source-options.js';
import { enqueuedIn } from './enqueued-task.js';
import type { Source } from './source.js';
import type { TypeBehaviour, TypeFeatures } from './source-type.js';
import { SOURCE_TYPES } from './source-types.js';

export type SourceType = keyof typeof SOURCE_TYPES;

export type ShapeOf<Type extends SourceType> = (typeof SOURCE_TYPES)[Type]['options'];

/** The parsed keys of any one type. */
export type TypeOptions = { [Type in SourceType]: z.output<z.ZodObject<ShapeOf<Type>>> }[SourceType];

export type SourceConfig = SourceOptions & TypeOptions;

export const TYPE_NAMES = Object.keys(SOURCE_TYPES) as SourceType[];

/** The definition of a source's type. Give its functions that same source's options. */
export function typeOf({ type }: { type: SourceType }): TypeBehaviour<TypeOptions> & { options: z.ZodRawShape } {
  return SOURCE_TYPES[type] as ReturnType<typeof typeOf>;
}

/** The name may come from a stored file, and a type that this release does not know has no feature. */
export function featuresOf(type: string | undefined): TypeFeatures {
  return SOURCE_TYPES[type as SourceType] ?? {};
}

/** Whether a task's `data`, of whichever type, holds copies of records' fields. */
export function copiesRecords(data: unknown): boolean {
  return enqueuedIn(data) !== undefined || TYPE_NAMES.some((type) => typeOf({ type }).copiesRecords?.(data));
}

/** What stays of a task's `data` once a record that it copies is erased. */
export function withoutCopies(data: unknown): unknown {
  return TYPE_NAMES.map((type) => typeOf({ type }).withoutCopies?.(data)).find((kept) => kept !== undefined);
}

export async function createSource(config: SourceConfig): Promise<Source> {
  let source = await typeOf(config).load(config);
  if (config.hooks.parse) {
    const [{ withEnqueue }, { readEnqueued }] = await Promise.all([
      import('./enqueue.js'),
      import('./read-enqueued.js'),
    ]);
    source = withEnqueue(source, (task, response) => readEnqueued(config, task, response));
  }
  if (!config.transform) return source;
  const { transformer } = await import('./transform.js');
  return { ...source, transform: transformer(config.transform, config, source) };
}
