import * as z from 'zod';
import { messageOf } from '../../base/errors.js';
import { oneOrMore, path } from '../../base/options/values.js';
import { compileRegex } from './regex.js';
import { compileSelector } from './selector.js';

const FIELD_TYPES = ['text', 'number', 'date', 'url', 'html', 'markdown', 'json', 'file'] as const;

export type FieldType = (typeof FIELD_TYPES)[number];

export interface FieldOptions {
  /** Without a selector, the field is read from the current element. */
  css?: string | undefined;
  /** XPath 1.0, in place of `css`. */
  xpath?: string | undefined;
  /** The `@type` of a JSON-LD value, in place of `css`. */
  jsonLd?: string | undefined;
  /** Reads from the whole page, and not from the current element. */
  from?: 'page' | undefined;
  attr?: string | undefined;
  /** Keeps the first group, or the whole match, before `type` applies. */
  regex?: string | undefined;
  /** Where the value is within JSON. */
  path?: string | undefined;
  type: FieldType;
  locale: string;
  many: boolean;
  required: boolean;
  /** A `file` that is not there, or that robots.txt forbids, is `null`, and no failure. */
  allowMissing?: boolean | undefined;
  fields?: Record<string, FieldOptions> | undefined;
}

/** A field as a config writes it. */
export type FieldInput = string | (Partial<Omit<FieldOptions, 'fields'>> & { fields?: Record<string, FieldInput> });

/** An `@` that is not escaped, with no closing bracket or quote after it. */
const ATTRIBUTE_SUFFIX = /(?<!\\)@([^\s@"'()[\]]+)\s*$/;

function splitAttribute(text: string): { css: string | undefined; attr: string | undefined } {
  const suffix = ATTRIBUTE_SUFFIX.exec(text);
  if (!suffix) return { css: text, attr: undefined };
  return { css: text.slice(0, suffix.index).trim() || undefined, attr: suffix[1] };
}

function checkSelector(css: string | undefined, context: z.RefinementCtx): void {
  try {
    if (css !== undefined) compileSelector(css);
  } catch (error) {
    const message = `expected a CSS selector (${messageOf(error).trim()})`;
    context.addIssue({ code: 'custom', message });
  }
}

function isLocale(tag: string): boolean {
  try {
    return Intl.NumberFormat.supportedLocalesOf(tag).length === 1;
  } catch {
    // Intl throws for a malformed tag, which the caller reports as it does an unknown one.
    return false;
  }
}

export const selector = z.string().superRefine(checkSelector);

/** Which parts of a page its Markdown holds. */
export const markdown = z.strictObject({
  content: z.enum(['main', 'full']).default('main'),
  exclude: oneOrMore(selector).default([]),
});

export type MarkdownOptions = z.output<typeof markdown>;

const selectorWithAttribute = z
  .string()
  .superRefine((text, context) => checkSelector(splitAttribute(text).css, context));

const regex = z
  .string()
  .min(1)
  .superRefine((text, context) => {
    try {
      compileRegex(text);
    } catch (error) {
      context.addIssue({ code: 'custom', message: messageOf(error) });
    }
  });

const DEFAULTS = { type: 'text', locale: 'en', many: false, required: false } as const;

const shortField = selectorWithAttribute.transform((text): FieldOptions => ({ ...DEFAULTS, ...splitAttribute(text) }));

const longField = z
  .strictObject({
    css: selectorWithAttribute.optional(),
    // The library that checks an XPath is loaded with the source, so that other configs do not pay for it.
    xpath: z.string().min(1).optional(),
    jsonLd: z.string().min(1).optional(),
    from: z.literal('page').optional(),
    attr: z.string().min(1).optional(),
    regex: regex.optional(),
    path: path.optional(),
    type: z.enum(FIELD_TYPES).optional(),
    locale: z.string().refine(isLocale, 'expected a known locale, such as en, de or fr-CH').default(DEFAULTS.locale),
    many: z.boolean().default(DEFAULTS.many),
    required: z.boolean().default(DEFAULTS.required),
    allowMissing: z.boolean().optional(),
    fields: z.lazy(() => fields).optional(),
  })
  .transform((options, context): FieldOptions => {
    const { css, attr } = options.css === undefined ? { css: undefined, attr: undefined } : splitAttribute(options.css);
    const refuse = (key: string, message: string): void => context.addIssue({ code: 'custom', path: [key], message });
    if (attr && options.attr) refuse('attr', `css already names the attribute ${attr}`);
    const [first, second] = (['css', 'xpath', 'jsonLd'] as const).filter((key) => options[key] !== undefined);
    if (second) refuse(second, `a field is found in one way: remove this or \`${first}\``);
    if (options.allowMissing && options.type !== 'file') refuse('allowMissing', 'it is for a field of `type: file`');
    if (options.jsonLd && options.attr) refuse('attr', 'JSON-LD has no attributes: use `path`');
    const field = { ...options, type: options.type ?? DEFAULTS.type, css, attr: attr ?? options.attr };
    if (options.fields) {
      // With a `path`, these keys say where the JSON is that the inner fields read.
      const readsText = options.path === undefined && (field.attr || field.type !== 'text');
      if (readsText) refuse('fields', 'a field that has fields of its own takes no attr or type');
      if (options.regex && !cutsJsonOut(field)) refuse('regex', 'a field that has fields of its own takes no regex');
    }
    // A value within JSON has a type of its own, which it keeps unless a regex makes text of it.
    const keepsJson = givesJson(field) && (options.regex === undefined || cutsJsonOut(field));
    return options.type === undefined && keepsJson ? { ...field, type: 'json' } : field;
  });

export const field: z.ZodType<FieldOptions, FieldInput> = z.union([shortField, longField]);

export const fields: z.ZodType<Record<string, FieldOptions>, Record<string, FieldInput>> = z
  .record(z.string(), field)
  .refine((record) => Object.keys(record).length > 0, 'there must be at least one field');

/** Where a page keeps a list as JSON. */
export interface EmbeddedList {
  css?: string | undefined;
  attr?: string | undefined;
  regex?: string | undefined;
  path?: string | undefined;
}

export const each = z.union([
  selector,
  z
    .strictObject({ css: selectorWithAttribute, regex: regex.optional(), path: path.optional() })
    .transform((list): EmbeddedList => ({ ...list, ...splitAttribute(list.css) })),
]);

export interface RuleOptions {
  each?: string | EmbeddedList | undefined;
  fields: Record<string, FieldOptions>;
  /** A page on which the rule finds nothing gives no record, and is not retried. */
  allowEmpty: boolean;
}

const givesJson = ({ jsonLd, path }: FieldOptions): boolean => (jsonLd ?? path) !== undefined;

/** Whether the field finds its JSON in an element. Its `regex` then cuts that JSON out, and leaves the value alone. */
export const cutsJsonOut = ({ css, xpath, attr, path }: FieldOptions): boolean =>
  path !== undefined && (css ?? xpath ?? attr) !== undefined;

/** Every field, nested ones included, with the keys that lead to it from `fields`. */
export function allFields(fields: Record<string, FieldOptions>): [keys: string[], field: FieldOptions][] {
  return Object.entries(fields).flatMap(
    ([name, field]): ReturnType<typeof allFields> => [
      [[name], field],
      ...allFields(field.fields ?? {}).map(([keys, inner]): [string[], FieldOptions] => [
        [name, 'fields', ...keys],
        inner,
      ]),
    ],
  );
}

/** Refuses a field that looks for an element within JSON, where it could only ever be `null`. `keys` lead to the field. */
export function checkScope(field: FieldOptions, inJson: boolean, keys: string[], context: z.RefinementCtx): void {
  const readsJson = inJson && field.from === undefined;
  if (readsJson && (field.css ?? field.xpath ?? field.jsonLd ?? field.attr) !== undefined) {
    const message = 'this field is read from JSON: write it as { path: … }, or add `from: page`';
    context.addIssue({ code: 'custom', path: keys, message });
  }
  for (const [name, inner] of Object.entries(field.fields ?? {}))
    checkScope(inner, readsJson || givesJson(field), [...keys, 'fields', name], context);
}
