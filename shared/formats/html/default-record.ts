import type { JsonObject, JsonValue } from '../../base/records/json.js';
import { pageMarkdown } from '../markdown/markdown.js';
import { isJsonLd, readJson } from './embedded-json.js';
import type { PageState } from './page-state.js';
import type { MarkdownOptions } from './schema.js';
import { textOf, titleOf } from './tree.js';

/** What a page gives when its source has no `extract`. The caller adds its URL. */
export function defaultRecord(page: PageState, content: MarkdownOptions['content']): JsonObject {
  const { named } = page.tree;
  const title = titleOf(page.tree);
  const meta = (attribute: string, value: string): string | undefined =>
    named('meta').find(({ attribs }) => attribs[attribute]?.toLowerCase() === value)?.attribs.content;
  return {
    title: title
      ? textOf(title)
          .replace(/[\t\n\f\r ]+/g, ' ')
          .trim()
      : null,
    description: (meta('name', 'description') ?? meta('property', 'og:description'))?.trim() ?? null,
    markdown: pageMarkdown(page.tree, page.resolve, { content, excludes: page.excludes }),
    jsonLd: named('script')
      .filter(isJsonLd)
      .flatMap((script): JsonValue => {
        const value = readJson(textOf(script));
        if (value === null) page.unreadable++;
        return value ?? [];
      }),
  };
}
