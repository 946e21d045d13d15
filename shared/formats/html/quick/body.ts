// The standard's rules for tags in the body, as far as they only open and close elements.
import type { Element } from 'domhandler';
import { lazyElement } from './nodes.js';
import { OpenElements } from './open-elements.js';
import { startSvg } from './svg.js';
import { endTablePart, startTablePart } from './tables.js';
import type { Tag } from './tags.js';
import { unsure } from './unsure.js';

/** The standard forgets the first of four formatting elements that are alike. */
const MAX_ALIKE = 3;

const FIT_A_FRAME = new Set(['script', 'style', 'template']);

const endsItemSearch = ({ special, name }: Tag): boolean =>
  special && name !== 'div' && name !== 'p' && name !== 'address';
const walls = (tag: Tag): boolean => tag.walls;

export class Body {
  readonly open = new OpenElements();
  quirksMode = true;
  /** The form that has had no end tag yet, though it may have been closed. */
  #form: Element | undefined;
  #inSelect = false;

  start(tag: Tag, element: Element, selfClosing: boolean): void {
    const { open } = this;
    const within = open.tag;
    if (within.role === 'foreign') startSvg(open, element, selfClosing);
    else if (this.#inSelect) this.#startInSelect(tag, element);
    else if (tag.tabular) startTablePart(open, tag, element);
    else if (within.frames && (within.role === 'colgroup' || !FIT_A_FRAME.has(tag.name))) unsure();
    else if (tag.role === 'svg') startSvg(open, element, selfClosing);
    else if (this.#makeWay(tag, element)) open.push(tag, element);
  }

  /** Closes what the tag closes, and says whether its element is to be opened. */
  #makeWay(tag: Tag, element: Element): boolean {
    const { open } = this;
    switch (tag.role) {
      case 'inline':
      case 'object':
      case 'template':
        return true;
      case 'formatting':
        return open.count(tag) < (tag.name === 'a' ? 1 : MAX_ALIKE) || unsure();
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
      case 'metadata':
      case 'raw':
      case 'hr':
        if (tag.role === 'hr') open.closeParagraph();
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
        return true;
      case 'select':
        this.#inSelect = true;
        return true;
      case 'option':
        if (open.tag.name === 'option') open.pop();
        return true;
      case 'annotation':
        return open.tag.name === 'ruby' || unsure();
      default:
        return unsure();
    }
  }

  #startInSelect(tag: Tag, element: Element): void {
    const { open } = this;
    if (tag.role !== 'option') unsure();
    if (open.tag.name === 'option') open.pop();
    if (tag.name === 'optgroup' && open.tag === tag) open.pop();
    open.push(tag, element);
  }

  end(tag: Tag): void {
    const { open } = this;
    const within = open.tag;
    if (within.name === tag.name && tag.role !== 'form' && tag.role !== 'select') open.pop();
    // Until a template holds an element, it passes over end tags that the body would act on.
    else if (within.role === 'foreign' || within.role === 'template') unsure();
    else if (this.#inSelect) {
      this.#inSelect = tag.role !== 'select' && unsure();
      open.close(open.nearest('select'));
    } else if (tag.role === 'table' || tag.tabular) endTablePart(open, tag);
    else if (within.frames) unsure();
    else open.close(this.#endedBy(tag));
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
      case 'formatting':
        return open.count(tag) > 0 ? unsure() : -1;
      case 'template': {
        const depth = open.inScope('template');
        return depth < 0 ? unsure() : depth;
      }
      case 'form': {
        if (open.templates > 0) return open.inScope('form');
        const form = this.#form;
        this.#form = undefined;
        if (!form || open.inScope('form') < 0) return -1;
        return open.node === form ? open.tags.length - 1 : unsure();
      }
      case 'rare':
        return unsure();
      default: {
        if (tag.name === 'br') open.add(lazyElement('br'));
        const depth = open.tags.findLastIndex(({ name, special }) => name === tag.name || special);
        return open.tags[depth]?.name === tag.name ? depth : -1;
      }
    }
  }
}
