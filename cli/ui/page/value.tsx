import type { VNode } from 'preact';
import { type Json, JsonNumber, writeJson } from './json.js';

/** Text that could be taken for another kind of value, or whose edges cannot be seen. */
const NEEDS_QUOTES = /^(?:|true|false|null|–|[+-]?[\d.]+(?:[eE][+-]?\d+)?)$|^[\s"[{]|\s$/;
const TOKENS = /("[^"\\]*(?:\\.[^"\\]*)*":?|-?\d[\d.eE+-]*|true|false|null)/;
/** Longer JSON is shown without colours, which would take too many elements. */
const MOST_COLOURED_CHARS = 100_000;

function kindOf(token: string): string {
  if (token.startsWith('"')) return token.endsWith(':') ? 'name' : 'string';
  return /\d/.test(token) ? 'digits' : 'keyword';
}

export function JsonText({ text }: { text: string }): VNode {
  if (text.length > MOST_COLOURED_CHARS) return <>{text}</>;
  return <>{text.split(TOKENS).map((part, at) => (at % 2 === 1 ? <span class={kindOf(part)}>{part}</span> : part))}</>;
}

/** The whole of a value. A long one scrolls in its box. */
export function Value({ value }: { value: Json | undefined }): VNode {
  if (value === undefined)
    return (
      <span class="none" title="The field is absent">
        –
      </span>
    );
  if (typeof value === 'string')
    return <div class="value">{NEEDS_QUOTES.test(value) ? <span class="string">"{value}"</span> : value}</div>;
  const isScalar = value instanceof JsonNumber || value === null || typeof value === 'boolean';
  return (
    <div class={isScalar ? 'value json scalar' : 'value json'}>
      <JsonText text={writeJson(value)} />
    </div>
  );
}
