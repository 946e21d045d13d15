import type { Redactor } from '../options/source-options.js';
import { literal, spellings } from './spellings.js';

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

function replacer(masks: readonly Mask[], shortest: number): Replace {
  const forms = masks
    .filter(([value]) => value.length >= shortest && !isOrigin(value))
    .flatMap(([value, label]) => {
      const parsed = /^https?:\/\//i.test(value) ? URL.parse(value)?.href : undefined;
      const values = [...new Set([value, parsed ?? value])];
      // A label stands for itself, so that redacting twice changes nothing.
      const itself = { label, length: label.length, source: literal(label) };
      return [itself, ...values.map((text) => ({ label, length: text.length, source: spellings(text) }))];
    })
    .sort((a, b) => b.length - a.length);
  if (forms.length === 0) return (text) => text;
  const pattern = new RegExp([...new Set(forms.map(({ source }) => source))].join('|'), 'g');
  const wholes = forms.map(({ source, label }) => ({ whole: new RegExp(`^${source}$`), label }));
  const labelOf = (found: string): string => wholes.find(({ whole }) => whole.test(found))?.label ?? REDACTED;
  return (text) => text.replace(pattern, labelOf);
}

/** Where two masks have one value, the first one's label is shown. */
export function createRedactor(masks: readonly Mask[] = []): Redactor {
  let learnt: string[] = [];
  let inText = replacer(masks, SHORTEST_IN_TEXT);
  let inData = replacer(masks, SHORTEST_IN_DATA);
  return {
    text: (text) => inText(text),
    data: (text) => inData(text),
    reveal: (text) =>
      masks.reduce(
        (whole, [value, label]) => (label === REDACTED ? whole : whole.replaceAll(label, () => value)),
        text,
      ),
    learn(secret) {
      if (learnt.includes(secret)) return;
      learnt = [...learnt, secret].slice(-MOST_LEARNT);
      const all = [...masks, ...learnt.map((value): Mask => [value, REDACTED])];
      inText = replacer(all, SHORTEST_IN_TEXT);
      inData = replacer(all, SHORTEST_IN_DATA);
    },
  };
}
