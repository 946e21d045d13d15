import * as z from 'zod';
import { FORMATS, type FormatOptions, isRowFormat } from '../../../formats/data/formats.js';
import { complain } from '../../rest/schema.js';

const rows = z.int({ error: 'expected a number of rows, such as 2' }).min(0).max(1_000);

const csv = z.strictObject({
  delimiter: z
    .string()
    // In YAML, `\t` is a tab only between double quotation marks.
    .transform((text) => (text === '\\t' || text === 'tab' ? '\t' : text))
    .refine((text) => /^[^"\r\n\ufeff]{1,3}$/.test(text), 'expected what stands between two cells, such as ";" or tab')
    .optional(),
  skipRows: rows.optional(),
  skipLastRows: rows.optional(),
  quotes: z.boolean().optional(),
});

export const formatOptions = { format: z.enum(FORMATS).optional(), csv: csv.optional() };

export function checkFormat(options: FormatOptions & { records?: string | undefined }, context: z.RefinementCtx): void {
  const { format, csv, records } = options;
  if (csv !== undefined && format !== 'csv') complain(context, 'csv', 'needs `format: csv` too');
  if (records !== undefined && isRowFormat(format))
    complain(context, 'records', `with \`format: ${format}\` each row is a record, so remove \`records\``);
}
