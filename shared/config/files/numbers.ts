import { type ExactNumber, exactNumber } from '../../base/records/json.js';

/**
 * Keeps what a JavaScript number would lose: the last digits of a long id, a leading zero, or the `.0` of a version in
 * a header, a parameter, a variable or a field that is `set`.
 * `under` is the key of the mapping that holds the number.
 */
export function numberAsWritten(written: string, value: number, under: unknown): number | ExactNumber | string {
  if (String(value) === written) return value;
  if (under === 'headers' || under === 'params' || /^0\d+$/.test(written)) return written;
  if ((under === 'vars' || under === 'set') && /^-?\d+\.\d+$/.test(written) && !/^-?0\d/.test(written))
    return exactNumber(written);
  return /^-?[1-9]\d*$/.test(written) ? exactNumber(written) : value;
}
