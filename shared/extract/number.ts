// Reading 1.299,50 as 1.29950 is worse than not reading it, so whatever could mean two things gives `null`.
import { type ExactNumber, exactNumber } from '../records/json.js';

/** Digits, and whatever may stand between them in some locale. */
const RUN = /\d(?:[.,'’٫٬\s]?\d)*/g;
const SCIENTIFIC = /^-?(0|[1-9]\d*)(\.\d+)?e[+-]?\d+$/i;
const NO_BREAK_SPACES = '\u00a0\u2009\u202f';
const CURRENCY = String.raw`(?:[A-Z]{0,3}\p{Sc}|${Intl.supportedValuesOf('currency').join('|')})`;
const DASH = String.raw`[\p{Pd}−]`;
const MINUS = new RegExp(String.raw`(?:(?:^|${CURRENCY})\s*${DASH}\s?|[\s:(=]${DASH})(?:${CURRENCY}\s?)?$`, 'u');
const STRAY_DASH = new RegExp(String.raw`${DASH}\s*(?:${CURRENCY}\s*)?$`, 'u');
const TRAILING_DASH = new RegExp(String.raw`^\s?(?:${CURRENCY}\s?)?${DASH}$`, 'u');
const MULTIPLIER = /^(?:[kmb](?!\p{L})|\s*(?:[kKMB](?!\p{L})|[十百千万萬億亿兆만천억]))/u;
const MULTIPLIER_WORD =
  /^\s*(?:(?:bn|mn|mm?io|mrd|mln|mld|tsd|mil|mille|cr|lacs?|тыс|млн|млрд)(?!\p{L})|hundred|thousand|tausend|lakh|crore|[mb]ill[ió]|milh|mili[oa]|trillion)/iu;
/** Fractions, and powers that do not belong to a unit such as m². */
const OTHER_NUMERALS = /(?<!\p{L})\p{No}/u;
const LONGEST_TEXT = 1000;

/** Reads the one number in a text, past currency signs, units and words, and keeps its digits. */
export function numberReader(locale: string): (text: string) => number | ExactNumber | null {
  const { decimal, shape, toLatin } = conventions(locale);
  return (written) => {
    const text = toLatin(written.replace(/[\t\n\r ]+/g, ' ').trim());
    if (text.length > LONGEST_TEXT) return null;
    if (decimal === '.' && SCIENTIFIC.test(text)) return exactNumber(text);
    const [run, another] = text.matchAll(RUN);
    if (!run || another || OTHER_NUMERALS.test(text)) return null;
    let before = text.slice(0, run.index);
    const after = text.slice(run.index + run[0].length);
    let digits = run[0];
    // The point of "$.99" is a decimal one, and that of "Rs.99" is not.
    if (/(?<![\p{L}.])[.,]$/u.test(before)) {
      digits = `0${before.at(-1)}${digits}`;
      before = before.slice(0, -1);
    }
    const [, whole, fraction] = shape.exec(digits) ?? [];
    if (whole === undefined || MULTIPLIER.test(after) || MULTIPLIER_WORD.test(after)) return null;
    const negative = MINUS.test(before);
    if (TRAILING_DASH.test(after) || (!negative && STRAY_DASH.test(before))) return null;
    // Accountants write a loss so, and shops a price.
    if (text.startsWith('(') && text.endsWith(')') && (fraction?.length === 2 || /\p{Sc}/u.test(text))) return null;
    const integer = whole.replace(/\D/g, '').replace(/^0+(?=\d)/, '');
    return exactNumber(`${negative ? '-' : ''}${integer}${fraction ? `.${fraction}` : ''}`);
  };
}

function conventions(locale: string): { decimal: string; shape: RegExp; toLatin(text: string): string } {
  const parts = new Intl.NumberFormat(locale, { numberingSystem: 'latn' }).formatToParts(12_345_678.5);
  const partOf = (type: string): string => parts.find((part) => part.type === type)?.value ?? '';
  const [decimal, group] = [partOf('decimal'), partOf('group')];
  const groups = `[${NO_BREAK_SPACES}٬${/\s/.test(group) ? ' ' : /['’]/.test(group) ? "'’" : group}]`;
  const inLakhs = parts.filter((part) => part.type === 'integer').length === 4;
  const grouped = `[1-9]\\d{0,2}(?:${groups}\\d{3})+${inLakhs ? `|[1-9]\\d?(?:${groups}\\d{2})+${groups}\\d{3}` : ''}`;
  return {
    decimal,
    shape: new RegExp(`^(\\d+|${grouped})(?:[${decimal}٫](\\d+))?$`),
    toLatin: (text) => text.replace(/[^\0-\x7f]/gu, latinFormOf),
  };
}

/** Full-width signs and the digits of other scripts, in ASCII; marks of direction, as nothing. */
function latinFormOf(char: string): string {
  if (/\p{Cf}/u.test(char)) return '';
  if (/[\uff01-\uff5e]/.test(char)) return char.normalize('NFKC');
  // Unicode keeps each script's digits in a row, from zero.
  let code = char.codePointAt(0) as number;
  let value = -1;
  while (/\p{Nd}/u.test(String.fromCodePoint(code--))) value++;
  return value < 0 ? char : String(value % 10);
}
