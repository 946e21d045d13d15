// The standard's rules for what comes in the body.
import type { Element } from 'domhandler';
import { endForeign, isForeign, leaveForeign, openForeign, startForeign } from './foreign.js';
import { endFormatting, startFormatting } from './formatting.js';
import { adoptAttributes, appendText, lazyElement } from './nodes.js';
import { OpenElements } from './open-elements.js';
import { endTablePart, isBetweenCells, startTablePart, textInFrame } from './tables.js';
import type { Tag } from './tags.js';
import { unsure } from './unsure.js';

/** In a <select> these do more than add an option. Any other tag is passed over there. */
const ACT_IN_SELECT = new Set(['hr', 'input', 'keygen', 'textarea', 'select', 'template', 'table', 'html']);

const endsItemSearch = ({ special, name }: Tag): boolean =>
  special && name !== 'div' && name !== 'p' && name !== 'address';
const walls = (tag: Tag): boolean => tag.walls;

export class Body {
  readonly open = new OpenElements();
  quirksMode = true;
  /** The form that has had no end tag yet, though it may have been closed. */
  #form: Element | undefined;
  #inSelect = false;

  text(text: string): void {
    if (text === '') return;
    const { open } = this;
    const within = open.tag;
    if (within.frames) textInFrame(open, text);
    else {
      if (within.role !== 'foreign') open.reopenFormatting();
      appendText(open.node, text, true);
    }
  }

  start(tag: Tag, element: Element, selfClosing: boolean): void {
    const { open } = this;
    if (isForeign(open.tag) && startForeign(open, tag, element, selfClosing)) return;
    if (this.#inSelect) this.#startInSelect(tag, element);
    else if (tag.tabular) startTablePart(open, tag, element);
    else if (open.tag.role === 'colgroup') unsure();
    else if (this.#startBetweenCells(tag, element)) return;
    else if (tag.role === 'foreignRoot') {
      open.reopenFormatting();
      openForeign(open, tag, element, selfClosing);
    } else if (this.#makeWay(tag, element)) open.push(tag, element);
  }

  /** Takes a second <html>, <head> or <body>. */
  repeatPart(element: Element): void {
    const { nodes, templates } = this.open;
    if (templates === 0 && element.name !== 'head')
      adoptAttributes(nodes[element.name === 'html' ? 0 : 1] as Element, element);
  }

  /** Whether `</body>` counts here. */
  mayEnd(): boolean {
    const { open } = this;
    open.spend(open.tags.length);
    if (open.tag.role === 'colgroup' || open.tags.some(isForeign)) unsure();
    return !this.#inSelect && !open.tags.some(walls);
  }

  /** Handles the few tags that a table's frame treats unlike the body, and says whether this was one. */
  #startBetweenCells({ name }: Tag, element: Element): boolean {
    const { open } = this;
    const mayStay = name === 'script' || name === 'style' || name === 'input' || name === 'form';
    if (!(mayStay || name === 'table') || !isBetweenCells(open)) return false;
    if (name === 'table') {
      open.close(open.nearest('table'));
      return false;
    }
    if (name === 'input' && element.attribs.type?.toLowerCase() !== 'hidden') return false;
    if (name === 'form') {
      if (this.#form || open.templates > 0) return true;
      this.#form = element;
    }
    open.add(element, open.node);
    return true;
  }

  /** Closes what the tag closes, and says whether its element is to be opened. */
  #makeWay(tag: Tag, element: Element): boolean {
    const { open } = this;
    switch (tag.role) {
      case 'inline':
      case 'object':
        if (tag.role === 'object' && isBetweenCells(open)) unsure();
        open.reopenFormatting();
        return true;
      case 'template':
        return true;
      case 'formatting':
        startFormatting(open, tag, element);
        return false;
      case 'block':
      case 'p':
      case 'pre':
        open.closeParagraph();
        return true;
      case 'item':
      case 'definition':
        open.close(open.nearest(tag.role, endsItemSearch));
        open.closeParagraph();
        return true;
      case 'heading':
        open.closeParagraph();
        if (open.tag.role === 'heading') open.pop();
        return true;
      case 'void':
      case 'parameter':
      case 'metadata':
      case 'raw':
      case 'hr':
        if (tag.role === 'hr') open.closeParagraph();
        else if (tag.role === 'void') open.reopenFormatting();
        if (tag.name === 'image') element.name = 'img';
        open.add(element);
        return false;
      case 'table':
        if (!this.quirksMode) open.closeParagraph();
        return true;
      case 'form':
        if (open.templates === 0 && this.#form) return false;
        if (open.templates === 0) this.#form = element;
        open.closeParagraph();
        return true;
      case 'button':
        open.close(open.inScope('button'));
        open.reopenFormatting();
        return true;
      case 'select':
        this.#inSelect = true;
        open.reopenFormatting();
        return true;
      case 'option':
        if (open.tag.name === 'option') open.pop();
        open.reopenFormatting();
        return true;
      case 'outline':
        this.repeatPart(element);
        return false;
      case 'annotation':
        return open.tag.name === 'ruby' || unsure();
      default:
        return unsure();
    }
  }

  #startInSelect(tag: Tag, element: Element): void {
    const { open } = this;
    if (tag.tabular || ACT_IN_SELECT.has(tag.name)) unsure();
    if (tag.name === 'script') open.add(element);
    if (tag.role !== 'option') return;
    if (open.tag.name === 'option') open.pop();
    if (tag.name === 'optgroup' && open.tag === tag) open.pop();
    open.push(tag, element);
  }

  end(tag: Tag): void {
    const { open } = this;
    const within = open.tag;
    if (within === tag && tag.role === 'formatting' && open.formatting.removeIfLast(open.node)) open.pop();
    else if (within === tag && tag.role !== 'formatting' && tag.role !== 'form' && tag.role !== 'select') open.pop();
    else this.#endOutOfTurn(tag);
  }

  #endOutOfTurn(tag: Tag): void {
    const { open } = this;
    if (isForeign(open.tag)) {
      if (tag.name === 'p' || tag.name === 'br') leaveForeign(open);
      else if (endForeign(open, tag)) return;
    }
    open.spend(open.tags.length);
    const { role } = open.tag;
    // Until a template holds an element, it passes over these two, which in the body make an element.
    if (role === 'template' && (tag.name === 'p' || tag.name === 'br')) unsure();
    else if (this.#inSelect) this.#endInSelect(tag);
    else if (tag.role === 'table' || tag.tabular) endTablePart(open, tag);
    else if (role === 'colgroup') unsure();
    else if (tag.role !== 'formatting' || !endFormatting(open, tag)) open.close(this.#endedBy(tag));
  }

  #endInSelect(tag: Tag): void {
    const { open } = this;
    if (tag.tabular || tag.role === 'table' || tag.role === 'template') unsure();
    if (tag.name === 'optgroup' && open.tags.at(-2) === tag && open.tag.name === 'option')
      open.close(open.tags.length - 2);
    if (tag.role !== 'select') return;
    this.#inSelect = false;
    open.close(open.nearest('select'));
  }

  /** The depth of the element that an end tag closes, or -1. */
  #endedBy(tag: Tag): number {
    const { open } = this;
    switch (tag.role) {
      case 'block':
      case 'pre':
      case 'button':
      case 'definition':
      case 'object':
        return open.inScope(tag.name);
      case 'item':
        return open.inScope('li', 'ul', 'ol');
      case 'heading':
        return open.nearest('heading', walls);
      case 'p':
        if (open.inScope('p', 'button') < 0) open.imply('p');
        return open.inScope('p');
      case 'template':
        return open.nearest('template');
      case 'form': {
        if (open.templates > 0) return open.inScope('form');
        const form = this.#form;
        this.#form = undefined;
        if (!form || open.inScope('form') < 0) return -1;
        open.closeImplied();
        const depth = open.nodes.lastIndexOf(form);
        if (depth >= 0) open.remove(depth);
        return -1;
      }
      default: {
        if (tag.name === 'br') {
          open.reopenFormatting();
          open.add(lazyElement('br'));
        }
        const depth = open.tags.findLastIndex(({ name, special }) => name === tag.name || special);
        const found = open.tags[depth] as Tag;
        if (found.name !== tag.name) return -1;
        // parse5 closes an element of SVG by its name here, and the standard does not.
        return isForeign(found) ? unsure() : depth;
      }
    }
  }
}
