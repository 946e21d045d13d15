// A user's regular expression. `time-limit.ts` stops one that backtracks without end.

const LEADING_FLAGS = /^\(\?([ims]+)\)/;
const UNICODE_ESCAPE = /\\[pPu]\{/;

/** Throws a `SyntaxError`. Flags come first, as in `(?i)sku`, since a config has no other place for them. */
export function compileRegex(text: string): RegExp {
  const [lead = '', flags = ''] = LEADING_FLAGS.exec(text) ?? [];
  const pattern = text.slice(lead.length);
  try {
    return new RegExp(pattern, `${flags}u`);
  } catch (error) {
    // Unicode mode refuses harmless escapes such as `\-`. But without that mode, `\p{L}` would mean the text "p{L}".
    if (UNICODE_ESCAPE.test(pattern)) throw error;
    return new RegExp(pattern, flags);
  }
}

/** Keeps the first group that took part in the match, or the whole match if there are no groups. */
export function regexCutter(regex: string | undefined): (text: string) => string | undefined {
  if (regex === undefined) return (text) => text;
  const compiled = compileRegex(regex);
  return (text) => {
    const [whole, ...groups] = compiled.exec(text) ?? [];
    return (groups.length === 0 ? whole : groups.find((group) => group !== undefined))?.trim();
  };
}
