// An entry's title as plain text.
import { decodeHTMLStrict, escapeUTF8 } from 'entities';
import { parseTree } from '../html/parse-tree.js';
import { shownText } from '../html/shown-text.js';

/** `unlabelled` is RSS, which does not say whether its text is HTML. */
export type TextFormat = 'text' | 'html' | 'unlabelled';

/** Tags that publishers leave in titles. */
const FORMATTING = /<(\/?)(a|abbr|b|cite|code|em|font|i|mark|p|small|span|strong|sub|sup|u)(?:\s+[\w-]+=[^<>]*)?>/gi;

export function plainTitle(title: string, format: TextFormat): string | null {
  const text = format === 'text' ? title : textOfHtml(format === 'html' ? title : asHtml(title));
  return text.replace(/[\t\n\r ]+/g, ' ').trim() || null;
}

function textOfHtml(html: string): string {
  if (!/[<&]/.test(html)) return html;
  const body = parseTree(`<body>${html}`).elements.find(({ name }) => name === 'body');
  return body ? shownText(body) : html;
}

/** Only a formatting tag and its closing tag around some words are markup. `Vec<T>` and `The <a> element` are text. */
function asHtml(title: string): string {
  const open: RegExpExecArray[] = [];
  const markup: RegExpExecArray[] = [];
  for (const tag of title.matchAll(FORMATTING)) {
    const [, slash, name = ''] = tag;
    const opening = open.at(-1);
    if (!slash) open.push(tag);
    else if (opening?.[2]?.toLowerCase() === name.toLowerCase()) {
      open.pop();
      // In "Use <b> and </b>" and "An empty <p></p>", the tags are what is spoken of.
      const [from, to] = [opening.index + opening[0].length, tag.index];
      if (from < to && `${title[from]}${title[to - 1]}`.trim()) markup.push(opening, tag);
    }
  }
  const literal = (from: number, to?: number): string => escapeUTF8(decodeHTMLStrict(title.slice(from, to)));
  let [html, at] = ['', 0];
  for (const { 0: tag, index } of markup.sort((a, b) => a.index - b.index)) {
    html += literal(at, index) + tag;
    at = index + tag.length;
  }
  return html + literal(at);
}
