/** A key that was copied from JSON into a variable has `\n` in place of its line breaks. */
export function pemText(written: string): string {
  return written.replace(/(\\r)?\\n/g, '\n').replace(/^[ \t]+/gm, '');
}
