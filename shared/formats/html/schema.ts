import * as z from 'zod';
import { messageOf } from '../../base/errors.js';
import { compileSelector } from './selector.js';

const FIELD_TYPES = ['text', 'number', 'date', 'url', 'html', 'markdown', 'json'] as const;

export type FieldType = (typeof FIELD_TYPES)[number];

export interface FieldOptions {
  /** Without a selector, the field is read from the current element. */
  css?: string | undefined;
  attr?: string | undefined;
  type: FieldType;
  locale: string;
  many: boolean;
  required: boolean;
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

const selectorWithAttribute = z
  .string()
  .superRefine((text, context) => checkSelector(splitAttribute(text).css, context));

const DEFAULTS = { type: 'text', locale: 'en', many: false, required: false } as const;

const shortField = selectorWithAttribute.transform((text): FieldOptions => ({ ...DEFAULTS, ...splitAttribute(text) }));

const longField = z
  .strictObject({
    css: selectorWithAttribute.optional(),
    attr: z.string().min(1).optional(),
    type: z.enum(FIELD_TYPES).default(DEFAULTS.type),
    locale: z.string().refine(isLocale, 'expected a known locale, such as en, de or fr-CH').default(DEFAULTS.locale),
    many: z.boolean().default(DEFAULTS.many),
    required: z.boolean().default(DEFAULTS.required),
    fields: z.lazy(() => fields).optional(),
  })
  .transform((options, context): FieldOptions => {
    const { css, attr } = options.css === undefined ? { css: undefined, attr: undefined } : splitAttribute(options.css);
    const refuse = (key: string, message: string): void => context.addIssue({ code: 'custom', path: [key], message });
    if (attr && options.attr) refuse('attr', `css already names the attribute ${attr}`);
    if (options.fields && (attr || options.attr || options.type !== 'text')) {
      refuse('fields', 'a field that has fields of its own takes no attr or type');
    }
    return { ...options, css, attr: attr ?? options.attr };
  });

export const fields: z.ZodType<Record<string, FieldOptions>, Record<string, FieldInput>> = z
  .record(z.string(), z.union([shortField, longField]))
  .refine((record) => Object.keys(record).length > 0, 'there must be at least one field');

export interface RuleOptions {
  each?: string | undefined;
  fields: Record<string, FieldOptions>;
  /** A page on which the rule finds nothing gives no record, and is not retried. */
  allowEmpty: boolean;
}
