// Inline SVG that is well nested and holds no HTML, as icons are.
import type { Element } from 'domhandler';
import { html, Token } from 'parse5';
import { adapter } from 'parse5-htmlparser2-tree-adapter';
import { adjustSvgTag } from '../parse5-internals.js';
import type { OpenElements } from './open-elements.js';
import { describeTag } from './tags.js';
import { unsure } from './unsure.js';

const HOLDS_HTML = new Set(['desc', 'foreignobject', 'title']);

export function startSvg(open: OpenElements, { name, attributes }: Element, selfClosing: boolean): void {
  const token: Token.TagToken = {
    type: Token.TokenType.START_TAG,
    tagName: name,
    tagID: html.getTagID(name),
    attrs: attributes,
    selfClosing,
    ackSelfClosing: false,
    location: null,
  };
  if (HOLDS_HTML.has(open.tag.name) || !adjustSvgTag(token)) unsure();
  const element = adapter.createElement(token.tagName, html.NS.SVG, token.attrs);
  if (selfClosing) open.add(element);
  else open.push(describeTag(name, 'foreign'), element);
}
