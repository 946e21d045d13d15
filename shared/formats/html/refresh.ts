// The value of a `Refresh` header, or of the `<meta http-equiv>` that stands for one.
import type { Element } from 'domhandler';

const REFRESH = /^\s*([\d.]+)(?:\s*[;,]|\s)\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))/is;

export interface Refresh {
  seconds: number;
  href: string;
}

/** Gives nothing if the value names no URL, as when a page only reloads itself. */
export function parseRefresh(value: string | undefined): Refresh | undefined {
  const [, delay = '', ...hrefs] = REFRESH.exec(value ?? '') ?? [];
  const href = hrefs.find(Boolean);
  return href === undefined ? undefined : { seconds: Number.parseInt(`0${delay}`, 10), href };
}

export function refreshOf(element: Element): Refresh | undefined {
  if (element.name !== 'meta') return undefined;
  const { attribs } = element;
  return attribs['http-equiv']?.toLowerCase() === 'refresh' ? parseRefresh(attribs.content) : undefined;
}
