import type { Redactor } from './options.js';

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

/** The ways in which a value is spelt on its way through a URL, a form or JSON. */
function spellings(value: string): string[] {
  const wellFormed = Buffer.from(value).toString();
  const query = new URL('http://host/');
  query.search = `=${value}`;
  const encoded = [
    encodeURIComponent(wellFormed),
    encodeURI(wellFormed),
    new URLSearchParams({ '': value }).toString().slice(1),
    query.search.slice(2),
  ];
  const json = JSON.stringify(value).slice(1, -1);
  return [
    value,
    ...(/^https?:\/\//i.test(value) && URL.canParse(value) ? [new URL(value).href] : []),
    ...encoded,
    ...encoded.map((text) => text.replace(/%[\dA-F]{2}/g, (code) => code.toLowerCase())),
    json,
    json.replaceAll('/', '\\/'),
  ];
}

function replacer(masks: readonly Mask[], shortest: number): Replace {
  const labels = new Map<string, string>();
  for (const [value, label] of masks) {
    if (value.length < shortest || isOrigin(value)) continue;
    // A label stands for itself, so that redacting twice changes nothing.
    for (const spelling of [label, ...spellings(value)]) if (!labels.has(spelling)) labels.set(spelling, label);
  }
  if (labels.size === 0) return (text) => text;
  const longestFirst = [...labels.keys()].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(longestFirst.map((text) => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')).join('|'), 'g');
  return (text) => text.replace(pattern, (found) => labels.get(found) ?? REDACTED);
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
