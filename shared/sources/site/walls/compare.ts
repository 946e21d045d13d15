// Compares a page's reading with its last one.
import type { Doubt } from '../../../base/doubts/doubt.js';
import { startOf } from '../../../base/excerpt.js';
import type { Extraction } from '../../../formats/html/page.js';
import type { Replacement } from '../../source.js';
import { hasOtherWords, isShort, isShorter, type TextMark, templateOf, wasReplaced } from '../../text-mark.js';
import { type Answer, gaveSomething } from './walls.js';

const EXCERPT_CHARS = 60;

function changeOf(before: TextMark, now: TextMark): string {
  const how = isShorter(before, now) ? 'cut' : hasOtherWords(before, now) ? 'reworded' : 'retitled';
  return `${how}, ${isShort(now) ? 'short' : 'long'}`;
}

/** Describes the new text if the page changed so much that a wall may have replaced it. */
export function replacementOf({ asked, answered, last, page }: Answer): Replacement | undefined {
  if (!page?.before || !gaveSomething(last)) return undefined;
  const { outline } = page.content;
  if (!wasReplaced(page.before, page.now, outline)) return undefined;
  return {
    digest: page.now.digest,
    template: templateOf(page.content, [asked, answered], page.before, page.now),
    change: changeOf(page.before, page.now),
    excerpt: startOf(`${outline.heading || outline.title} ${outline.text}`.trim(), EXCERPT_CHARS),
  };
}

export function leadsNowhere({ asked, last }: Answer, links: number): Doubt | undefined {
  if (links > 0 || !last?.links) return undefined;
  return { kind: 'start-leads-nowhere', facts: { url: asked.href, links: last.links } };
}

/** Whether the user's own rules found more than the title, as they do in the data that a shell embeds. */
export function rulesFoundData(extractions: Extraction[], title: string): boolean {
  const isData = (value: unknown): boolean => value !== null && value !== '' && value !== title;
  return extractions.some(
    ({ rule, records }) => rule !== 'default' && records.some((record) => Object.values(record).some(isData)),
  );
}
