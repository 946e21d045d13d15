import { z } from 'zod';
import { httpUrl } from '../../config/values.js';
import { fields, selector } from '../../extract/schema.js';
import { hostPatternFault, pathGlobFault } from './globs.js';

/** A list, or one value standing for a list of one. */
function listOf<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[], z.input<Item> | z.input<Item>[]> {
  return z.preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(item)) as never;
}

/** `true`, `false` or a schema of its own, whose faults keep their paths as they would not in a union. */
function switchOr<Rest extends z.ZodType>(rest: Rest): z.ZodType<boolean | z.output<Rest>, boolean | z.input<Rest>> {
  return z.unknown().transform((value, context) => {
    if (typeof value === 'boolean') return value;
    const result = rest.safeParse(value);
    for (const issue of result.error?.issues ?? []) context.addIssue({ ...issue });
    return result.data;
  }) as never;
}

function pattern(faultOf: (text: string) => string | undefined): z.ZodString {
  return z.string().superRefine((text, context) => {
    const fault = faultOf(text);
    if (fault) context.addIssue({ code: 'custom', message: `${JSON.stringify(text)} can never match: ${fault}` });
  });
}

const pathGlobs = listOf(pattern(pathGlobFault));

const follow = z.strictObject({
  include: pathGlobs.optional(),
  exclude: pathGlobs.default([]),
  hosts: listOf(pattern(hostPatternFault)).default([]),
  selector: selector.optional(),
  ignoreParams: listOf(z.string().min(1)).default([]),
  maxDepth: z.int().min(0).optional(),
  maxPages: z.int().min(1).optional(),
  order: z.enum(['breadth', 'depth']).default('breadth'),
});

const rule = z.strictObject({
  match: pathGlobs.optional(),
  each: selector.optional(),
  fields,
  allowEmpty: z.boolean().default(false),
});

export const siteOptions = {
  type: z.literal('site'),
  start: listOf(httpUrl).default([]),
  sitemaps: switchOr(listOf(httpUrl)).default(false),
  follow: switchOr(follow)
    .transform((value) => (value === true ? follow.parse({}) : value))
    .prefault(true),
  extract: z.array(rule).optional(),
};

export type SiteOptions = z.output<z.ZodObject<typeof siteOptions>>;
export type SiteInput = z.input<z.ZodObject<typeof siteOptions>>;
export type FollowOptions = z.output<typeof follow>;
export type RuleOptions = z.output<typeof rule>;
