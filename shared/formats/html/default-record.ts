import type { JsonObject, JsonValue } from '../../base/records/json.js';
import { pageMarkdown } from '../markdown/markdown.js';
import { isJsonLd, readJson } from './embedded-json.js';
import type { PageState } from './page-state.js';
import type { MarkdownOptions } from './schema.js';
import { textOf } from './tree.js';

/** What a page gives when its source has no `extract`. The caller adds its URL. */
export function defaultRecord(page: PageState, content: MarkdownOptions['content']): JsonObject {
  const { elements } = page.tree;
  const title = elements.find(({ name, namespace }) => name === 'title' && !namespace?.endsWith('svg'));
  const meta = (attribute: string, value: string): string | undefined =>
    elements.find((element) => element.name === 'meta' && element.attribs[attribute]?.toLowerCase() === value)?.attribs
      .content;
  return {
    title: title
      ? textOf(title)
          .replace(/[\t\n\f\r ]+/g, ' ')
          .trim()
      : null,
    description: (meta('name', 'description') ?? meta('property', 'og:description'))?.trim() ?? null,
    markdown: pageMarkdown(page.tree, page.resolve, { content, excludes: page.excludes }),
    jsonLd: elements.filter(isJsonLd).flatMap((script): JsonValue => {
      const value = readJson(textOf(script));
      if (value === null) page.unreadable++;
      return value ?? [];
    }),
  };
}
