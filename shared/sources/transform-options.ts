// The `transform` key, which every source has. `transform.ts` carries it out.
import * as z from 'zod';
import { messageOf } from '../base/errors.js';
import type { Transform } from '../base/options/source-options.js';
import { oneOrMore, path } from '../base/options/values.js';
import { compileFilter } from '../base/records/filter.js';
import { compilePath } from '../base/records/path.js';
import { placeholdersInJson } from './rest/placeholders.js';
import { complain, json } from './rest/schema.js';

const where = z.string().superRefine((text, context) => {
  try {
    compileFilter(text);
  } catch (error) {
    context.addIssue({
      code: 'custom',
      message: `this is no JSONPath filter, such as @.total > 0: ${messageOf(error)}`,
    });
  }
});

const isValid = ({ issues }: { issues: readonly unknown[] }): boolean => issues.length === 0;
const fieldPath = path.refine((text) => text.trim() !== '$', 'this is the whole record; name a field');
const onePlace = fieldPath.refine((text) => compilePath(text).steps !== undefined, {
  message: 'this path must name one place',
  when: isValid,
});
const fieldName = z.string().min(1);

export const transform = z.strictObject({
  where: where.optional(),
  set: z.record(fieldName, json).default({}),
  rename: z
    .record(onePlace, fieldName)
    .refine(
      (names) => new Set(Object.values(names)).size === Object.keys(names).length,
      'two fields get the same name, so one would be lost',
    )
    .default({}),
  drop: oneOrMore(fieldPath).default([]),
});

/** The names of the placeholders that `set` uses, such as `each.shop`. */
export function placeholdersInSet(transform: Transform | undefined): string[] {
  return transform ? placeholdersInJson(transform.set) : [];
}

/** `fills` says whether the source has a value for a placeholder. */
export function checkTransform(
  transform: Transform | undefined,
  fills: (name: string) => boolean,
  context: z.RefinementCtx,
): void {
  for (const name of placeholdersInSet(transform).filter((name) => !fills(name))) {
    const choices = '{each.NAME} needs `forEach`, {parent.PATH} needs `parent`, and {id} the type ids';
    complain(context, 'transform.set', `this source has no value for {${name}}: ${choices}`);
  }
}
