// Puts each token in its part of the document, and implies the <html>, <head> and <body> that a page leaves out.
import type { Element } from 'domhandler';
import { skipSpace } from './attributes.js';
import { Body } from './body.js';
import { appendComment, appendText } from './nodes.js';
import type { Tag } from './tags.js';
import { unsure } from './unsure.js';

const [START, BEFORE_HTML, BEFORE_HEAD, IN_HEAD, AFTER_HEAD, IN_BODY, AFTER_BODY, AFTER_HTML] = [
  0, 1, 2, 3, 4, 5, 6, 7,
] as const;

/** The phase that each start tag belongs in. */
const PHASE_OF: Record<string, number> = { html: BEFORE_HTML, head: BEFORE_HEAD, body: AFTER_HEAD };
const RAW_IN_HEAD = new Set(['noframes', 'noscript', 'script', 'style', 'title']);
const MAY_STAND_FOR_SPACE = /^&(#|Tab;|NewLine;)/;

export class Outline {
  readonly body = new Body();
  readonly #open = this.body.open;
  #phase: number = START;
  /** A template in the head is read as the body is, until it ends. */
  #inHeadTemplate = false;

  /** Goes on to a phase, if it is still to come, and implies what is missing on the way. */
  reach(phase: number = IN_BODY): void {
    for (; this.#phase < phase; this.#phase++) {
      if (this.#phase === BEFORE_HTML) this.#open.imply('html');
      else if (this.#phase === BEFORE_HEAD) this.#open.imply('head');
      else if (this.#phase === IN_HEAD) this.#open.pop();
      else if (this.#phase === AFTER_HEAD) this.#open.imply('body');
    }
  }

  #enterBody(): void {
    this.reach(IN_BODY);
    this.#phase = IN_BODY;
  }

  /** A doctype counts nowhere else. */
  get isAtStart(): boolean {
    return this.#phase === START;
  }

  doctype(quirksMode: boolean): void {
    this.body.quirksMode = quirksMode;
    this.#phase = BEFORE_HTML;
  }

  start(tag: Tag, element: Element, selfClosing: boolean): void {
    if (this.#phase === IN_BODY) this.body.start(tag, element, selfClosing);
    else if (tag.role === 'outline') {
      this.#startPart(tag, element);
    } else if (this.#phase < IN_BODY && tag.role === 'template') {
      if (this.#phase === AFTER_HEAD) unsure();
      this.reach(IN_HEAD);
      this.#open.push(tag, element);
      [this.#phase, this.#inHeadTemplate] = [IN_BODY, true];
    } else if (this.#phase < IN_BODY && this.#belongsInHead(tag)) {
      this.reach(IN_HEAD);
      this.#open.add(element, this.#open.all[1]);
    } else {
      this.#enterBody();
      this.body.start(tag, element, selfClosing);
    }
  }

  /** A second <html> or <body> only adds its attributes to the first. */
  #startPart(tag: Tag, element: Element): void {
    const phase = PHASE_OF[tag.name] as number;
    if (this.#phase <= phase) {
      this.reach(phase);
      this.#open.push(tag, element);
      this.#phase++;
    } else {
      if (this.#phase > IN_BODY && tag.name !== 'html') this.#enterBody();
      this.body.repeatPart(element);
    }
  }

  #belongsInHead({ role, name }: Tag): boolean {
    return role === 'metadata' || (RAW_IN_HEAD.has(name) && !(name === 'noscript' && this.#phase === AFTER_HEAD));
  }

  end(tag: Tag): void {
    if (this.#phase === IN_BODY && tag.role !== 'outline' && !this.#inHeadTemplate) this.body.end(tag);
    else if (tag.name === 'head' && this.#phase < IN_BODY) this.reach(AFTER_HEAD);
    else if (tag.name === 'body' || tag.name === 'html') {
      this.#enterBody();
      if (this.body.mayEnd()) this.#phase = tag.name === 'body' ? AFTER_BODY : AFTER_HTML;
    } else if (this.#phase < IN_BODY && tag.name !== 'br') this.reach(BEFORE_HTML);
    else {
      this.#enterBody();
      this.body.end(tag);
      if (this.#inHeadTemplate && this.#open.templates === 0) [this.#phase, this.#inHeadTemplate] = [IN_HEAD, false];
    }
  }

  finish(): void {
    if (this.#inHeadTemplate) unsure();
    this.reach();
  }

  text(text: string): void {
    if (this.#phase === IN_BODY) {
      this.body.text(text);
      return;
    }
    const space = skipSpace(text, 0);
    if (this.#phase > IN_BODY) this.body.text(text.slice(0, space));
    else if (this.#phase >= IN_HEAD) appendText(this.#open.node, text.slice(0, space), false);
    if (space === text.length) return;
    if (MAY_STAND_FOR_SPACE.test(text.slice(space))) unsure();
    this.#enterBody();
    this.body.text(text.slice(space));
  }

  /** Those outside <html> are left out, since nothing can select them. */
  comment(text: string): void {
    if (this.#phase < BEFORE_HEAD || this.#phase === AFTER_HTML) return;
    appendComment(this.#phase === AFTER_BODY ? (this.#open.all[0] as Element) : this.#open.node, text);
  }
}
