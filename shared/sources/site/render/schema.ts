import * as z from 'zod';
import { oneOrMore } from '../../../base/options/values.js';
import { selector } from '../../../formats/html/schema.js';

const endpoint = z
  .string()
  .refine(
    (url) => /^(http|ws)s?:$/.test(URL.parse(url)?.protocol ?? ''),
    'a CDP endpoint is an http:, https:, ws: or wss: URL',
  );

const renderOptions = z.strictObject({
  mode: z.enum(['always', 'auto']).default('always'),
  waitFor: selector.optional(),
  scroll: z.boolean().default(false),
  click: selector.optional(),
  block: oneOrMore(z.string().min(1)).default([]),
  endpoint: endpoint.optional(),
});

export type RenderOptions = z.output<typeof renderOptions>;

export const render = z
  .union([z.boolean(), z.literal('auto'), renderOptions])
  .transform((value): RenderOptions | false => {
    if (value === false || typeof value === 'object') return value;
    return renderOptions.parse({ mode: value === 'auto' ? 'auto' : 'always' });
  })
  .prefault(false);
