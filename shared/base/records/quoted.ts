/** A string with any other character may need an escape in JSON. */
const NOT_PLAIN = /[^ !#-[\]-\ud7ff]/;

/** As `JSON.stringify`, but quicker for a string that needs no escape. */
export function quoted(text: string): string {
  return NOT_PLAIN.test(text) ? JSON.stringify(text) : `"${text}"`;
}
