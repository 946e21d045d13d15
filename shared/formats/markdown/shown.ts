// Decides which nodes a reader can see: the visible ones, and hidden ones that a tab, an accordion or streamed HTML
// reveals.
import { type ChildNode, type Element, isComment } from 'domhandler';
import { stepCounter } from '../html/limits.js';
import { commonAttributes } from '../html/quick/nodes.js';
import { isHidden, type Tree } from '../html/tree.js';
import { type Content, elementsIn, hasClass, nextElement, parentElement, textIn } from './content.js';
import { isTabPanel } from './tabs.js';

const TITLE = /^(h[1-6]|dt|summary)$/;
const ACCORDION = /accordion|faq|question|collapsible/i;
const ANSWER =
  /(?:accordion|faq)[-_]{0,2}(?:item[-_]{0,2})?(?:body|content|panel|collapse|answer)|(?:^|\s)answer(?:\s|$)/i;
const QUESTION_MARK = /[?？؟][^\p{L}\p{N}]{0,8}$/u;
const CONTROL_WORDS =
  /^(?:show|hide|see|view|read|load|open|close|toggle|expand|collapse|more|less|search|share|copy|sort|filters?|select|reply)\b|\bmen[uüú]/i;
/** The symbol of a heading's permalink. */
const PERMALINK = /^(?:[#¶§\u200b\uf0c1]|🔗)$/u;

export interface Shown extends Content {
  standIns: Map<Element, Element>;
  /** Hidden elements that are content all the same. */
  revealed: Set<Element>;
  /** Whether the element itself or one that it is shown within passes the test. */
  isWithin(element: Element, test: (ancestor: Element) => boolean): boolean;
}

/** `part` is the tree, or the part of it that `roots` hold. */
export function shownContent(roots: Element[], part: Tree): Shown {
  const step = stepCounter('write its Markdown');
  const { standIns, replaced } = streamedParts(part, step);
  const slots = new Map([...standIns].map(([slot, part]) => [part, slot]));
  const revealed = new Set<Element>();
  const questions = new Set<Element>();
  const answerIds = new Set<string>();

  function isWithin(element: Element, test: (ancestor: Element) => boolean): boolean {
    for (let at: Element | undefined = element; at; at = slots.get(at) ?? parentElement(at)) {
      step();
      if (test(at)) return true;
    }
    return false;
  }

  function isQuestion(button: Element): boolean {
    const { attribs } = button;
    if (attribs.role === 'tab' || isWithin(button, ({ name }) => TITLE.test(name))) return true;
    if (attribs['aria-haspopup'] !== undefined && attribs['aria-haspopup'] !== 'false') return false;
    const text = textIn(button, step);
    if (text === '') return false;
    if (QUESTION_MARK.test(text.slice(-20)) || hasClass(button, ACCORDION)) return true;
    // A button that says "Menu" or "Show more" also unfolds a panel, but is not that panel's title.
    const unfolds = 'aria-expanded' in attribs && !('aria-label' in attribs);
    const isTitle = /\p{L}{2}/u.test(text) && !CONTROL_WORDS.test(text.slice(0, 40));
    if (unfolds && isTitle && ('aria-controls' in attribs || nextElement(button))) return true;
    const panel = nextElement(button);
    if (panel && (panel.attribs.role === 'region' || hasClass(panel, ANSWER))) return true;
    return elementsIn(button, step).some(({ name }) => TITLE.test(name));
  }

  for (const button of part.named('button')) {
    if (!isQuestion(button)) continue;
    questions.add(button);
    const controlled = button.attribs['aria-controls'];
    for (const id of controlled?.match(/\S+/g) ?? []) answerIds.add(id);
    // With no id to go by, the answer is what follows the button, or the heading that the button fills.
    const parent = parentElement(button);
    const answer = controlled ? undefined : (nextElement(button) ?? (parent && nextElement(parent)));
    const isAsked = 'aria-expanded' in button.attribs || QUESTION_MARK.test(textIn(button, step).slice(-20));
    if (answer && isAsked && !/^(span|i|svg|img)$/.test(answer.name)) revealed.add(answer);
  }

  function isFolded(element: Element): boolean {
    const { name, attribs } = element;
    if (name === 'html' || name === 'body' || attribs.hidden === 'until-found') return true;
    if (attribs.role === 'region' && 'aria-labelledby' in attribs) return true;
    return revealed.has(element) || answerIds.has(attribs.id ?? '') || isTabPanel(element) || hasClass(element, ANSWER);
  }

  function omits(node: Element): boolean {
    if (replaced.size > 0 && replaced.has(node)) return true;
    if (node.name === 'dialog' || (isHidden(node) && !isFolded(node))) return true;
    if (node.name === 'button') return !questions.has(node);
    return (
      node.name === 'a' && commonAttributes(node).href?.includes('#') === true && PERMALINK.test(textIn(node, step))
    );
  }

  return { roots, omits, replaced, standIns, step, revealed, isWithin };
}

/**
 * React sends a slow part of a page late, in `<div hidden id="S:1">`. A script then moves it to `<template id="B:1">`,
 * and removes the placeholder that runs from there to the comment `/$`. A slot `P:1` has no placeholder.
 */
function streamedParts(
  { elements, named }: Tree,
  step: Content['step'],
): { standIns: Map<Element, Element>; replaced: Set<ChildNode> } {
  const [standIns, replaced] = [new Map<Element, Element>(), new Set<ChildNode>()];
  const slots = named('template').filter((slot) => /[BP]:\w+$/.test(slot.attribs.id ?? ''));
  if (slots.length === 0) return { standIns, replaced };
  const parts = new Map(
    elements.filter((part) => commonAttributes(part).hidden !== undefined).map((part) => [part.attribs.id, part]),
  );
  for (const slot of slots) {
    const id = slot.attribs.id ?? '';
    const part = parts.get(id.replace(/[BP](?=:\w+$)/, 'S'));
    if (!part) continue;
    parts.delete(part.attribs.id);
    standIns.set(slot, part);
    let depth = /B:\w+$/.test(id) ? 1 : 0;
    for (let node = slot.next; node && depth > 0; node = node.next) {
      step();
      if (isComment(node) && /^\/?\$/.test(node.data)) depth += node.data === '/$' ? -1 : 1;
      replaced.add(node);
    }
  }
  return { standIns, replaced };
}
