import * as z from 'zod';
import { requestUrl } from '../../base/options/values.js';
import { formFields } from './auth-type.js';

export const formOptions = z.strictObject({
  type: z.literal('form'),
  url: requestUrl,
  /** A CSS selector. `config/common.ts` checks it, since this folder cannot read HTML. */
  form: z.string().optional(),
  fields: formFields.refine((fields) => Object.keys(fields).length > 0, 'give at least one field'),
});

export type FormAuth = z.output<typeof formOptions>;
