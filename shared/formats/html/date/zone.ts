// The zone that a text names for its time of day.
import { IANAZone } from 'luxon';

/** Hours ahead of UTC. Others, such as CST, BST and IST, stand for several zones. */
const ABBREVIATIONS: Record<string, number> = {
  ...{ Z: 0, UT: 0, UTC: 0, GMT: 0, CET: 1, CEST: 2, MEZ: 1, MESZ: 2, EET: 2, EEST: 3, MSK: 3, МСК: 3 },
  ...{ EST: -5, EDT: -4, CDT: -5, MST: -7, MDT: -6, PST: -8, PDT: -7 },
  ...{ HKT: 8, SGT: 8, JST: 9, KST: 9, AEST: 10, AEDT: 11, NZST: 12, NZDT: 13 },
};
const ABBREVIATION = new RegExp(String.raw`(?<!\p{L})(?:${Object.keys(ABBREVIATIONS).join('|')})(?!\p{L})`, 'iu');
const OFFSET = /(?<name>\b(?:UTC|GMT) ?)?(?<sign>[+-])(?<hours>\d\d?)(?<minutes>:?(?:00|30|45))?(?![\d:])/i;
const IANA_NAME = /\b[A-Z][a-z]+(?:\/[A-Z][\w-]+)+/;
/** JavaScript and mail headers follow an offset with its name in brackets. */
const OFFSET_COMMENT = /^ ?\((?:[A-Z]{2,5}|[^()\d]{6,})\)/;

const CITIES = Intl.supportedValuesOf('timeZone').map((zone) => zone.replace(/.*\//, '').replaceAll('_', ' '));
const ZONE_HINTS = [
  /\b(?:[A-Z]{1,3}[SD]T|[CEMP]T|UTC|GMT|CET|MES?Z|MSK|HKT|SGT)\b/,
  new RegExp(
    `\\b(?:local|standard|daylight|summer|eastern|central|mountain|pacific|beijing|uk|${CITIES.join('|')}) time`,
    'i',
  ),
  /(?:北京|[东東]京|香港|台[北灣湾]|日本|美[东東西国國]|[当當現现]地|[东東西]部)[时時][间間]|(?:한국|현지) ?시[간각]|мск|ortszeit|heure (?:locale|de)|hora (?:local|de)|horário de/iu,
];

/** Whether a label beside a date, whose words are not read, seems to name a zone. */
export function hintsAtZone(label: string): boolean {
  return ZONE_HINTS.some((hint) => hint.test(label));
}

export interface WrittenClock {
  hour: number;
  /** It has seconds or ISO 8601's `T`, as a program writes it and a range of times does not. */
  isExact: boolean;
}

/** The zone that the text after a clock names, in luxon's spelling, and that text without it. */
export function takeZone(after: string, clock: WrittenClock): { zone?: string; rest: string } {
  const offset = OFFSET.exec(after);
  if (offset && isOffset(offset, clock)) {
    const { sign, hours, minutes = '00' } = offset.groups ?? {};
    const rest = after.slice(offset.index + offset[0].length).replace(OFFSET_COMMENT, '');
    return { zone: `UTC${sign}${hours}:${minutes.replace(':', '')}`, rest: `${after.slice(0, offset.index)} ${rest}` };
  }
  const name = IANA_NAME.exec(after)?.[0];
  if (name && IANAZone.isValidZone(name)) return { zone: name, rest: after.replace(name, ' ') };
  const hours = ABBREVIATIONS[ABBREVIATION.exec(after)?.[0].toUpperCase() ?? ''];
  if (hours === undefined) return { rest: after };
  return { zone: `UTC${hours < 0 ? '' : '+'}${hours}`, rest: after.replace(ABBREVIATION, ' ') };
}

/** `10:00-12:00` is a range, and `23:40 +1` a flight that lands on the next day. */
function isOffset({ groups = {}, index, input }: RegExpExecArray, clock: WrittenClock): boolean {
  const { name, sign, hours = '', minutes = '' } = groups;
  if (Number(hours) > 14) return false;
  if (name) return true;
  if (hours.length < 2 || /\d ?[ap]\.? ?m\b/i.test(input.slice(index))) return false;
  if (sign === '+' || clock.isExact) return true;
  const standsApart = input[index - 1] === ' ';
  if (minutes.length === 2) return standsApart || hours.startsWith('0');
  return standsApart && minutes !== '' && hours.startsWith('0') && Number(hours) < clock.hour;
}
