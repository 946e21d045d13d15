// An image's real address, which a lazy loader keeps out of `src` until the image is scrolled to.
import { type Element, isTag } from 'domhandler';
import { parseTree } from '../html/parse-tree.js';
import { textOf } from '../html/tree.js';
import { nextElement, parentElement } from './content.js';

const LAZY_SOURCES = 'src lazy-src original original-src lazy lazyload actualsrc echo cfsrc'
  .split(' ')
  .map((name) => `data-${name}`)
  .concat('nitro-lazy-src');
const LAZY_SETS = ['data-srcset', 'data-lazy-srcset'];
const PLACEHOLDER =
  /^\s*data:|(?:blank|spacer|placeholder|transparent|loading|lazy|pixel|1x1)[\w-]{0,20}\.(?:gif|png|svg)/i;
/** A `<picture>` has a few sources, and a `<noscript>` for an image is short. */
const MAX_PICTURE_NODES = 50;
const MAX_FALLBACK_CHARS = 10_000;

/** The addresses that may be the image's, best first. The caller takes the first that it can link to. */
export function* imageSources(image: Element): Generator<string | undefined> {
  const { attribs } = image;
  for (const name of LAZY_SOURCES) {
    // Some loaders keep a flag there, or a template such as `oak_{width}x.jpg`.
    if (attribs[name] && /[./]/.test(attribs[name]) && !attribs[name].includes('{')) yield attribs[name];
  }
  for (const name of LAZY_SETS) if (attribs[name]) yield largestOf(attribs[name]);
  if (!PLACEHOLDER.test(attribs.src ?? '')) yield attribs.src;
  yield largestOf(attribs.srcset);
  const parent = parentElement(image);
  if (parent?.name === 'picture' && parent.children.length <= MAX_PICTURE_NODES) {
    for (const source of parent.children.filter(isTag)) {
      yield largestOf(source.attribs['data-srcset'] ?? source.attribs.srcset);
    }
  }
  const next = nextElement(image);
  const fallback = next?.name === 'noscript' ? textOf(next) : '';
  if (fallback && fallback.length <= MAX_FALLBACK_CHARS) {
    yield parseTree(fallback).elements.find(({ name }) => name === 'img')?.attribs.src;
  }
  yield attribs.src;
}

/** A URL in a `srcset` may hold commas, so it ends only at white space. */
function largestOf(srcset: string | undefined): string | undefined {
  if (!srcset) return undefined;
  let best: { url: string; size: number } | undefined;
  for (const [, url = '', descriptor = ''] of srcset.matchAll(/([^\s,]\S*)(?:(?<!,)\s+([^,]*))?/g)) {
    const size = Number.parseFloat(descriptor) || 1;
    if (!best || size > best.size) best = { url: url.replace(/,$/, ''), size };
  }
  return best?.url;
}
