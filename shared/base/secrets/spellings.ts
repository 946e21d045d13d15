// A secret comes back from a server escaped for a URL, JSON, HTML or Markdown, or for two of them. Each leaves letters
// and digits alone and has its own choice of what else to escape, so every other character is matched in any form.

const ENTITIES: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot', "'": 'apos' };
const JSON_LETTERS: Record<string, string> = { '\n': 'n', '\r': 'r', '\t': 't' };
const CLUE_CHARS = 12;
/** The last of a run, unless it is the second half of an escaped backslash. */
const ODD_BACKSLASH = String.raw`(?=\\[^\\])(?<=(?<!\\)(?:\\\\)*)\\`;

export const literal = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');

const hex = (code: number, digits: number): string =>
  code
    .toString(16)
    .padStart(digits, '0')
    .replace(/[a-f]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);

function formsOf(char: string, offset: number): string {
  // JSON doubles the backslash of an earlier escape. Before the first character, a run of them is the text's own.
  const first = char === '\\' ? '\\\\' : ODD_BACKSLASH;
  const [some, any] = offset === 0 ? [first, `(?:${first})?`] : ['\\\\+', '\\\\*'];
  const code = char.codePointAt(0) as number;
  const forms = [
    [...Buffer.from(char)].map((byte) => `%(?:25)?${hex(byte, 2)}`).join(''),
    char
      .split('')
      .map((unit) => `${some}u${hex(unit.charCodeAt(0), 4)}`)
      .join(''),
    `&(?:#0*${code}|#[xX]0*${hex(code, 1)}${ENTITIES[char] ? `|${ENTITIES[char]}` : ''});`,
    ...(JSON_LETTERS[char] ? [some + JSON_LETTERS[char]] : []),
    ...(char === ' ' ? ['\\+', '%2[bB]'] : []),
    any + literal(char),
  ];
  return `(?:${forms.join('|')})`;
}

/** The source of a regular expression that matches the value, however it is escaped. */
export function spellings(value: string): string {
  return value.replace(/[^A-Za-z\d]/gu, formsOf);
}

/** The end of the value's longest run of letters and digits, which no escaping changes. Tokens often start alike. */
export function clueOf(value: string): string {
  const runs = value.split(/[^A-Za-z\d]+/);
  return runs.reduce((longest, run) => (run.length >= longest.length ? run : longest)).slice(-CLUE_CHARS);
}
