// Finds a page's own content within all that it shows.
import type { ChildNode, Element } from 'domhandler';
import type { Tree } from '../../html/tree.js';
import type { Content } from '../content.js';
import { type Box, measureBoxes } from './boxes.js';

export function mainContent(full: Content, tree: Tree): Content {
  const top = measureBoxes(full, tree.elements[0] as Element)[0] as Box;
  const dropped = new Set<ChildNode>();
  const prune = (box: Box): void => {
    if (box.label && box.prose <= top.prose / 2 && box.text < top.text / 2 && box.exhibits === 0)
      dropped.add(box.element);
    else box.children.forEach(prune);
  };
  prune(top);
  return { ...full, omits: (node) => dropped.has(node) || full.omits(node) };
}
