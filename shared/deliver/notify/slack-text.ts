// Makes text safe for a chat message. An error or a field's name may come from a fetched page, and must not be able to
// mention a channel or show a link there.
import { oneLine } from '../../base/terminal-text.js';

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** The keys that Weir's own messages name. No domain ends as these do, so they keep their dots. */
const CONFIG_KEY = /^[a-z]+\.(warn|max|floor|exclude|ignoreParams|max(Depth|Pages|Results)|emptyRuns|shrunk|params)$/;

/** Slack reads mentions and labelled links between angle brackets. This is enough for text that Weir wrote itself. */
export function escaped(text: string): string {
  return oneLine(text).replace(/[&<>]/g, (character) => ENTITIES[character] as string);
}

/** Chat programs also link a bare address, and some read a bare `@channel`. So those are written as `shop[.]example`. */
export function inert(text: string): string {
  return escaped(text)
    .replace(/[\p{L}\p{N}_.。．｡-]+/gu, (word) =>
      CONFIG_KEY.test(word.replace(/\.$/, '')) ? word : word.replace(/[.。．｡](?=\p{L})/gu, '[.]'),
    )
    .replace(/:(?=\/\/)|(?<=\b(?:mailto|tel)):|@(?=[\p{L}\p{N}])/giu, '[$&]')
    .replaceAll('](', '] (');
}
