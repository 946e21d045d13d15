import type { Element } from 'domhandler';
import { imageSources } from '../markdown/images.js';
import type { PageState } from './page-state.js';
import { shownText } from './shown-text.js';

/** Where the file of an element is, for a `file` field that names no attribute. */
export function fileAddress(_page: PageState, element: Element): string | undefined {
  // The `src` of an image that a script loads is a placeholder, which would be stored in the image's place.
  if (element.name === 'img') for (const source of imageSources(element)) if (source?.trim()) return source.trim();
  const address = element.attribs.href ?? element.attribs.src;
  if (address !== undefined) return address.trim();
  // Any text is a relative URL, so a caption would be asked for as a file.
  const text = shownText(element).trim();
  return /^(https?:)?\/\S+$/.test(text) ? text : undefined;
}
