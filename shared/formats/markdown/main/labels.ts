// What an element's class and id say that it is.
import type { Element } from 'domhandler';

export type Label = 'clutter' | 'comments';

const CLUTTER =
  /(?:^| )(?:sidebar|related|share|sharing|social|newsletter|subscribe|breadcrumbs?|footer|cookies?|consent|modal|popup|advert|advertisement|ads?|promo|author bio|author box|pagination|sr only|visually hidden|screen reader text|skip)(?: |$)/;
const COMMENTS = /(?:^| )(?:comments?|respond|disqus)(?: |$)/;

export function labelOf({ attribs }: Element): Label | undefined {
  if (attribs.class === undefined) return undefined;
  const words = attribs.class
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .replace(/[^a-z]+/g, ' ');
  if (COMMENTS.test(words)) return 'comments';
  return CLUTTER.test(words) ? 'clutter' : undefined;
}
