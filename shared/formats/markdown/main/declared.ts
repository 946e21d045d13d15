// What a page declares about itself for search engines and social networks.
import { isJsonLd } from '../../html/embedded-json.js';
import { type Tree, textOf, titleOf } from '../../html/tree.js';

export interface Declared {
  /** Its `<title>` and `og:title`, folded. */
  titles: string[];
  /** Folded. */
  description: string;
  isArticle: boolean;
  isThread: boolean;
  isProduct: boolean;
}

const LONGEST_COMPARED = 500;

/** Only the letters and digits, so that texts compare whatever their quotation marks and spaces. */
export const fold = (text: string): string =>
  text
    .trim()
    .slice(0, LONGEST_COMPARED)
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, '');

export const THREAD_TYPE = /\b(?:DiscussionForumPosting|QAPage)\b/;
const ARTICLE_TYPE = /"(?:\w{0,20}Article|BlogPosting)"/;

export function declaredBy(tree: Tree): Declared {
  const meta = new Map(tree.named('meta').map(({ attribs }) => [attribs.property ?? attribs.name, attribs.content]));
  const jsonLd = tree
    .named('script')
    .filter(isJsonLd)
    .map((script) => textOf(script));
  const title = titleOf(tree);
  const type = meta.get('og:type') ?? '';
  return {
    titles: [fold(title ? textOf(title) : ''), fold(meta.get('og:title') ?? '')],
    description: fold(meta.get('og:description') ?? meta.get('description') ?? ''),
    isArticle: /article/i.test(type) || (!/product/i.test(type) && jsonLd.some((json) => ARTICLE_TYPE.test(json))),
    isProduct: /^(?:og:)?product(?:\.item)?$/i.test(type),
    isThread: jsonLd.some((json) => THREAD_TYPE.test(json)),
  };
}
