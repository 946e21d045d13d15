// Reading 1.299,50 as 1.29950 is worse than not reading it, so whatever could mean two things gives `null`.
import { type ExactNumber, exactNumber } from '../../base/records/json.js';
import { withLatinDigits } from './digits.js';

/** Digits, and whatever may stand between them in some locale. */
const RUN = /\d(?:[.,'’٫٬\s]?\d)*/g;
const SCIENTIFIC = /^-?(0|[1-9]\d*)(\.\d+)?e[+-]?\d+$/i;
const NO_BREAK_SPACES = '\u00a0\u2009\u202f';
const CURRENCY = String.raw`(?:[A-Z]{0,3}\p{Sc}|${Intl.supportedValuesOf('currency').join('|')})`;
const DASH = String.raw`[\p{Pd}−]`;
const MINUS = new RegExp(String.raw`(?:(?:^|${CURRENCY})\s*${DASH}\s?|[\s:(=]${DASH})(?:${CURRENCY}\s?)?$`, 'u');
const STRAY_DASH = new RegExp(String.raw`${DASH}\s*(?:${CURRENCY}\s*)?$`, 'u');
const TRAILING_DASH = new RegExp(String.raw`^\s?(?:${CURRENCY}\s?)?${DASH}(?:\s?${CURRENCY})?$`, 'u');
/** What may be a minus: a dash before a currency in letters ("-Rs 5"), the word, or the triangles of Japanese accounts. */
const OTHER_SIGN = new RegExp(
  String.raw`(?:(?:^|\s)${DASH}\p{L}{1,3}\.?|(?<!\p{L})(?:[Mm]inus|[Nn]egative|[Mm]oins|[Mm]enos|[Мм]инус)|マイナス|[负負▲△▼▽])\s?(?:${CURRENCY}\s?)?$`,
  'u',
);
/** After a number: a debit on a bank statement, or a temperature. */
const SIGN_IN_WORDS = /^\s?D[Rr]\.?$|below zero/;
const ENDS_IN_CURRENCY = new RegExp(String.raw`${CURRENCY}\s?$`, 'u');
const BRACKETED = new RegExp(String.raw`^(?:${CURRENCY}\s?)?\(.*\)(?:\s?(?:${CURRENCY}|%))?$`, 'u');
const MULTIPLIER = /^(?:[kmb](?!\p{L})|\s*(?:[kKMB](?!\p{L})|[十百千万萬億亿兆만천억]))/u;
const MULTIPLIER_WORD =
  /^\s*(?:(?:bn|mn|mm?io|mrd|mln|mld|tsd|mil|mille|tn|trn|tys|jt|juta|ribu|cr|lacs?|grand|кк|тыс|млн|млрд)(?!\p{L})|and a (?:half|quarter)|dozen|milj|hundred|thousand|tausend|lakh|crore|[mb]ill[ió]|milh|mili[oa]|trillion)/iu;
/** Accounts join a multiplier to the currency: TEUR, MUSD, Md€, and the Nordic tkr and mkr. Vietnamese `15tr` is millions. */
const MULTIPLIED_CURRENCY = new RegExp(
  String.raw`^(?:\s*(?:(?:[kKTMB]|Mds?|[bm]n?)\.?${CURRENCY}|[tTmM]kr|[mM]dkr|Mds?)|tr)(?!\p{L})`,
  'u',
);
/** Fractions, and powers that do not belong to a unit such as m². */
const OTHER_NUMERALS = /(?<!\p{L})\p{No}/u;
/** Before a number that ends its text, this leaves no room for a sign, a multiplier or brackets. */
const PLAIN_LEAD = /^[$€£¥]?$/;
const LONGEST_TEXT = 1000;

/** Reads the one number in a text, past currency signs, units and words, and keeps its digits. */
export function numberReader(locale: string): (text: string) => number | ExactNumber | null {
  const { decimal, shape } = conventions(locale);
  const multipliers = [MULTIPLIER, MULTIPLIER_WORD, MULTIPLIED_CURRENCY, localMultiplier(locale)];
  return (written) => {
    const text = withLatinDigits(written.replace(/[\t\n\r ]+/g, ' ').trim());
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
    if (whole === undefined) return null;
    const unsigned = whole.replace(/\D/g, '').replace(/^0+(?=\d)/, '') + (fraction ? `.${fraction}` : '');
    if (after === '' && PLAIN_LEAD.test(before)) return exactNumber(unsigned);
    if (multipliers.some((multiplier) => multiplier.test(after))) return null;
    if (ENDS_IN_CURRENCY.test(before) && /^(?:\s[mb]|\s?(?:MM|mm))(?!\p{L})/u.test(after)) return null;
    const negative = MINUS.test(before);
    if (TRAILING_DASH.test(after) || (!negative && (STRAY_DASH.test(before) || OTHER_SIGN.test(before)))) return null;
    if (SIGN_IN_WORDS.test(after)) return null;
    // Accountants write a loss this way, but shops write a price the same way.
    if (BRACKETED.test(text) && (fraction?.length === 2 || /[\p{Sc}%]/u.test(text))) return null;
    return exactNumber(negative ? `-${unsigned}` : unsigned);
  };
}

function conventions(locale: string): { decimal: string; shape: RegExp } {
  const parts = new Intl.NumberFormat(locale, { numberingSystem: 'latn' }).formatToParts(12_345_678.5);
  const partOf = (type: string): string => parts.find((part) => part.type === type)?.value ?? '';
  const [decimal, group] = [partOf('decimal'), partOf('group')];
  const groups = `[${NO_BREAK_SPACES}٬${/\s/.test(group) ? ' ' : /['’]/.test(group) ? "'’" : group}]`;
  const inLakhs = parts.filter((part) => part.type === 'integer').length === 4;
  const grouped = `[1-9]\\d{0,2}(?:${groups}\\d{3})+${inLakhs ? `|[1-9]\\d?(?:${groups}\\d{2})+${groups}\\d{3}` : ''}`;
  return {
    decimal,
    shape: new RegExp(`^(\\d+|${grouped})(?:[${decimal}٫](\\d+))?$`),
  };
}

/** The locale's own words for thousands and millions, such as `tys.`, `jt` and `ألف`, at the start of a text. */
function localMultiplier(locale: string): RegExp {
  const names = (['short', 'long'] as const).flatMap((compactDisplay) => {
    const format = new Intl.NumberFormat(locale, { notation: 'compact', compactDisplay });
    const samples = [3, 4, 5, 6, 7, 8, 9, 10, 12].flatMap((power) => [1, 1.5, 2, 5].map((n) => n * 10 ** power));
    const parts = samples.flatMap((sample) => format.formatToParts(sample));
    return parts.flatMap(({ type, value }) => (type === 'compact' && /[\p{L}\p{M}]+/u.exec(value)?.[0]) || []);
  });
  // After a space, one small letter is a unit: "5 m", "5 t". The capital forms of longer names are the same word.
  const spellings = [...new Set(names)]
    .filter((name) => !/^[a-z]$/.test(name))
    .flatMap((name) => [name, name.toUpperCase(), name.charAt(0).toUpperCase() + name.slice(1)]);
  return new RegExp(String.raw`^\s*(?:${['T', ...spellings].join('|')})(?![\p{Ll}\p{Lu}\p{M}])`, 'u');
}
