import type { Redactor } from '../options/source-options.js';
import { clueOf, literal, spellings } from './spellings.js';

export const REDACTED = '[redacted]';

/** Shorter values turn up by chance, and replacing them would garble more than it hid. */
const SHORTEST_IN_TEXT = 4;
const SHORTEST_IN_DATA = 8;

/** Tokens are refreshed for as long as a worker lives, and old ones have expired. */
const MOST_LEARNT = 200;

/** A secret's value, and what to show in its place. */
export type Mask = readonly [value: string, label: string];

type Replace = (text: string) => string;

const isOrigin = (value: string): boolean => /^https?:\/\/[^/?#@]+\/?$/i.test(value);

interface Form {
  text: string;
  label: string;
  /** A piece of the secret that appears unchanged however the secret is escaped. */
  clue: string;
  source?: string;
}

function replaceForms(text: string, forms: Form[], labels: Set<string>): string {
  const patterns = [
    // A label stands for itself, so that redacting twice changes nothing.
    ...[...labels].map((label) => ({ label, length: label.length, source: literal(label) })),
    ...forms.map((form) => {
      form.source ??= spellings(form.text);
      return { label: form.label, length: form.text.length, source: form.source };
    }),
  ].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(patterns.map(({ source }) => `(${source})`).join('|'), 'g');
  return text.replace(pattern, (found, ...groups) => patterns[groups.indexOf(found)]?.label ?? REDACTED);
}

/** The pattern of a long token is slow to build and to run, so it is used only on text that holds its clue. */
function replacer(masks: readonly Mask[], shortest: number): Replace {
  const forms = masks
    .filter(([value]) => value.length >= shortest && !isOrigin(value))
    .flatMap(([value, label]) => {
      const parsed = /^https?:\/\//i.test(value) ? URL.parse(value)?.href : undefined;
      return [...new Set([value, parsed ?? value])].map((text): Form => ({ text, label, clue: clueOf(text) }));
    });
  if (forms.length === 0) return (text) => text;
  const labels = new Set(forms.map(({ label }) => label));
  const anyClue = new RegExp([...new Set(forms.map(({ clue }) => clue))].join('|'));
  return (text) =>
    anyClue.test(text)
      ? replaceForms(
          text,
          forms.filter(({ clue }) => text.includes(clue)),
          labels,
        )
      : text;
}

export interface RedactorOptions {
  /** Values that are no credentials. They are masked in logs and errors, and kept in records. */
  settings?: readonly Mask[];
  /** The query parameters that carry credentials, each with its escaped value. */
  params?: readonly (readonly [name: string, value: string])[];
}

/** Where two masks have one value, the first one's label is shown. */
export function createRedactor(
  credentials: readonly Mask[] = [],
  { settings = [], params = [] }: RedactorOptions = {},
): Redactor {
  const masks = [...credentials, ...settings];
  let learnt: string[] = [];
  let inText = replacer(masks, SHORTEST_IN_TEXT);
  let inData = replacer(credentials, SHORTEST_IN_DATA);

  /** A parameter's name tells which credential `[redacted]` stands for, and that it must be escaped. */
  const revealParams = (text: string): string =>
    params.reduce((whole, [name, value]) => {
      const masked = new RegExp(`([?&]${literal(name)}=)(?:${literal(REDACTED)}|${literal(inText(value))})`, 'g');
      return whole.replace(masked, (_found, lead: string) => lead + value);
    }, text);

  return {
    text: (text) => inText(text),
    data: (text) => inData(text),
    settings: replacer(settings, SHORTEST_IN_DATA),
    isCredential: (text) => credentials.some(([value]) => value === text),
    reveal: (text) =>
      masks.reduce(
        (whole, [value, label]) => (label === REDACTED ? whole : whole.replaceAll(label, () => value)),
        revealParams(text),
      ),
    learn(secret) {
      if (learnt.includes(secret)) return;
      learnt = [...learnt, secret].slice(-MOST_LEARNT);
      const tokens = learnt.map((value): Mask => [value, REDACTED]);
      inText = replacer([...masks, ...tokens], SHORTEST_IN_TEXT);
      inData = replacer([...credentials, ...tokens], SHORTEST_IN_DATA);
    },
  };
}
