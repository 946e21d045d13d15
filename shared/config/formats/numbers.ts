/**
 * Whether what looks like a number must stay text, since it would not be sent as it was written: an id too long for a
 * JavaScript number, a leading zero, or `2.0` as a header or a parameter. `under` is the key of the mapping that has it.
 */
export function staysText(written: string, value: number, under: unknown): boolean {
  if (String(value) === written) return false;
  return under === 'headers' || under === 'params' || /^0\d+$|^-?\d{16,}$/.test(written);
}
