/** Writes full-width signs and the digits of other scripts in ASCII, and drops marks of direction. */
export function withLatinDigits(text: string): string {
  return text.replace(/[^\0-\x7f]/gu, latinFormOf);
}

function latinFormOf(char: string): string {
  if (/\p{Cf}/u.test(char)) return '';
  if (/[\uff01-\uff5e]/.test(char)) return char.normalize('NFKC');
  // Unicode keeps each script's digits in a row, from zero.
  let code = char.codePointAt(0) as number;
  let value = -1;
  while (/\p{Nd}/u.test(String.fromCodePoint(code--))) value++;
  return value < 0 ? char : String(value % 10);
}
