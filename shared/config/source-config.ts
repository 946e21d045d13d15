// One source: the keys that every source has, and those of its type.

import * as z from 'zod';
import { isMapping, type Mapping } from '../base/tree.js';
import { type ShapeOf, type SourceConfig, type SourceType, TYPE_NAMES, typeOf } from '../sources/registry.js';
import { checkTransform } from '../sources/transform-options.js';
import { commonOptions, DEFAULT_DELETES } from './common.js';
import { withDefaults } from './defaults.js';
import { type Checked, check, type Problem } from './problems.js';

type SchemaOf<Shape> = Shape extends z.ZodRawShape ? z.ZodObject<typeof commonOptions & Shape, z.core.$strict> : never;
type Schemas = { [Type in SourceType]: SchemaOf<ShapeOf<Type>> };

function schemaOf(type: SourceType): z.ZodObject {
  const { options, check: checkType, fills } = typeOf({ type });
  const schema = z.strictObject({ ...commonOptions, ...options });
  return schema.superRefine((value, context) => {
    const parsed = value as Parsed;
    checkType?.(parsed, context);
    checkTransform(parsed.transform, (name) => fills?.(parsed, name) ?? false, context);
  });
}

export const SCHEMAS = Object.fromEntries(TYPE_NAMES.map((type) => [type, schemaOf(type)])) as Schemas;

type Parsed = z.output<(typeof SCHEMAS)[SourceType]>;

/** Any key may be left to `defaults`, or be `null` to do without a default. */
type Written<Options> = { [Key in keyof Options]?: Options[Key] | null };

/**
 * One source, as it is written in a config.
 *
 * @example
 * ```ts
 * import type { SourceInput } from '@weir-data/weir';
 *
 * const pages: SourceInput = { type: 'site', start: 'https://example.com/', rate: '2/s' };
 * ```
 */
export type SourceInput = { [Type in SourceType]: Written<z.input<(typeof SCHEMAS)[Type]>> }[SourceType];

export const sourceType = z.enum(TYPE_NAMES);

const hasKey = (type: SourceType, key: string): boolean => Object.hasOwn(SCHEMAS[type].shape, key);

const anyKey = Object.fromEntries(
  TYPE_NAMES.flatMap((type) => Object.keys(SCHEMAS[type].shape)).map((key) => [key, z.unknown().optional()]),
);

/** What can be said of a source whose type is not known. */
const untyped = z.strictObject({ ...anyKey, ...commonOptions, type: sourceType });

/** A source may complete an `auth`, a `notify`, or a type's own mapping, that `defaults` begins, so those cannot be checked alone. */
export const defaultsAlone = z.strictObject({
  ...anyKey,
  ...commonOptions,
  auth: z.unknown().optional(),
  notify: commonOptions.notify.unwrap().partial().optional(),
});

/** A default that the source's type does not have, such as `follow` for an `api`, is left out. */
export function applyDefaults(defaults: Mapping, own: unknown): unknown {
  if (!isMapping(own)) return own;
  const type = sourceType.safeParse(own.type ?? defaults.type).data;
  const fitting = Object.entries(defaults).filter(([key]) => (type ? hasKey(type, key) : key in anyKey));
  const merged = Object.entries(withDefaults(Object.fromEntries(fitting), own));
  return Object.fromEntries(merged.filter(([key, value]) => value !== null || !(key in anyKey)));
}

function withOtherTypesNamed(problem: Problem, type: SourceType): Problem {
  const owners =
    problem.inName && problem.path.length === 3
      ? TYPE_NAMES.filter((other) => hasKey(other, String(problem.path[2])))
      : [];
  if (owners.length === 0) return problem;
  return { ...problem, message: `this is a key of ${owners.join(' and ')} sources, and this one's type is ${type}` };
}

function complete(name: string, options: Parsed): SourceConfig {
  const { robots = false, deletesKeyless = false } = typeOf(options).defaults?.(options) ?? {};
  return {
    ...options,
    name,
    deletes: options.deletes ?? (deletesKeyless && { ...DEFAULT_DELETES, keylessOnly: true }),
    burst: options.burst ?? (Number.isFinite(options.rate) ? Math.max(1, Math.floor(options.rate)) : 1),
    robots: options.robots ?? robots,
  };
}

/** `source` has had its defaults applied. */
export function checkSource(name: string, source: unknown): Checked<SourceConfig> {
  const path = ['sources', name];
  const type = sourceType.safeParse(isMapping(source) && source.type).data;
  if (!type) return { problems: check(untyped, source, path).problems };
  const { value, problems } = check<Parsed>(SCHEMAS[type], source, path);
  if (value) return { value: complete(name, value), problems };
  return { problems: problems.map((problem) => withOtherTypesNamed(problem, type)) };
}
