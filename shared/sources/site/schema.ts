import * as z from 'zod';
import type { SourceOptions } from '../../base/options/source-options.js';
import { count, oneOrMore, requestUrl, size } from '../../base/options/values.js';
import { checkScope, each, type FieldOptions, field, fields, markdown, selector } from '../../formats/html/schema.js';
import { json, reconcile } from '../rest/schema.js';
import { hostPatternFault, pathGlobFault } from './globs.js';
import { render } from './render/schema.js';

function pattern(faultOf: (text: string) => string | undefined): z.ZodString {
  return z.string().superRefine((text, context) => {
    const fault = faultOf(text);
    if (fault) context.addIssue({ code: 'custom', message: fault });
  });
}

const pageUrls = oneOrMore(requestUrl);

const startPages = oneOrMore(
  z.union([requestUrl, z.strictObject({ url: requestUrl, form: z.record(z.string().min(1), json) })]),
);

export type Start = z.output<typeof startPages>[number];

export const startUrls = (start: readonly Start[]): string[] =>
  start.map((page) => (typeof page === 'string' ? page : page.url));

const pathGlobs = oneOrMore(pattern(pathGlobFault));

const follow = z.strictObject({
  include: pathGlobs.optional(),
  exclude: pathGlobs.default([]),
  hosts: oneOrMore(pattern(hostPatternFault)).default([]),
  selector: selector.optional(),
  ignoreParams: oneOrMore(z.string().min(1)).default([]),
  maxDepth: z.int().min(0).optional(),
  maxPages: count.optional(),
  order: z.enum(['breadth', 'depth']).default('breadth'),
  canonical: z.boolean().optional(),
});

/** The name under which a list's rule reads `detail.link` beside its own fields. */
export const LINK_FIELD = 'detail.link';

const link = field
  .refine(
    ({ many, fields: inner, type }) => !many && !inner && ['url', 'text', 'json'].includes(type),
    'a link is one URL, and takes no many, fields or other type',
  )
  .transform((options): FieldOptions => ({ ...options, type: 'url' }));

const rule = z
  .strictObject({
    match: pathGlobs.optional(),
    each: each.optional(),
    fields,
    detail: z.strictObject({ link, fields }).optional(),
    allowEmpty: z.boolean().default(false),
  })
  .transform((options, context) => {
    const inJson = typeof options.each === 'object';
    for (const [name, own] of Object.entries(options.fields)) checkScope(own, inJson, ['fields', name], context);
    if (options.detail === undefined) return options;
    const refuse = (path: string[], message: string): void => context.addIssue({ code: 'custom', path, message });
    checkScope(options.detail.link, inJson, ['detail', 'link'], context);
    if (Object.hasOwn(options.fields, LINK_FIELD)) refuse(['fields', LINK_FIELD], 'this name is taken by `detail`');
    for (const [name, own] of Object.entries(options.detail.fields)) {
      checkScope(own, false, ['detail', 'fields', name], context);
      if (Object.hasOwn(options.fields, name))
        refuse(['detail', 'fields', name], 'the rule has a field of this name already: rename one of them');
    }
    return options;
  });

const blockedRule = z
  .strictObject({
    css: selector.optional(),
    contains: z.string().min(1).optional(),
    url: pathGlobs.optional(),
    status: oneOrMore(z.int().min(200).max(599)).optional(),
  })
  .refine(
    (tests) => Object.values(tests).some((test) => test !== undefined),
    'say which answers are walls, by `css`, `contains`, `url` or `status`',
  );

export type BlockedRule = z.output<typeof blockedRule>;

/** S3 copies at most 5 GB in one call. */
const MAX_FILE_BYTES = 4 * 2 ** 30;

export const siteOptions = {
  type: z.literal('site'),
  start: startPages.default([]),
  sitemaps: z.union([z.boolean(), pageUrls]).default(false),
  follow: z
    .union([z.boolean(), follow])
    .transform((value) => (value === true ? follow.parse({}) : value))
    .prefault(true),
  extract: z.array(rule).optional(),
  markdown: markdown.prefault({}),
  blocked: z.union([z.literal(false), z.array(blockedRule)]).default([]),
  render,
  documents: z.boolean().default(false),
  maxFileSize: size.refine((bytes) => bytes <= MAX_FILE_BYTES, 'expected 4GB or less').prefault('100MB'),
  reconcile: reconcile.prefault('7d'),
};

/** Whether a page can give several records with no `key`, so that each is known by its content alone. */
export function hasKeylessRecords({
  key,
  extract,
  hooks,
}: SiteOptions & Pick<SourceOptions, 'key' | 'hooks'>): boolean {
  return (
    key === undefined &&
    (hooks.parse !== undefined || (extract ?? []).some((one) => one.each !== undefined && !one.detail))
  );
}

/** Whether any field has `type: file`, however deep it is in a rule. Quotation marks within a text are escaped. */
export function hasFileFields({ extract = [] }: SiteOptions): boolean {
  return JSON.stringify(extract).includes('"type":"file"');
}

export function checkSite({ start, sitemaps }: SiteOptions, context: z.RefinementCtx): void {
  if (sitemaps !== true || start.length > 0) return;
  context.addIssue({ code: 'custom', path: ['sitemaps'], message: 'true needs a start URL; or list the sitemaps' });
}

export type SiteOptions = z.output<z.ZodObject<typeof siteOptions>>;
