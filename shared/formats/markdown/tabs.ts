// Tabs name their panels in a strip above them all. In Markdown each name belongs before its own panel.
import { type Element, isTag } from 'domhandler';
import type { Counter } from '../html/limits.js';
import { roleOf } from '../html/quick/nodes.js';
import { elementsIn, hasClass, nextElement, parentElement } from './content.js';

const PANEL_CLASS = /(?:^|\s)(?:tab-?pane|tabs?[-_]{0,2}panel|tab-?content|tabbed-block)(?:\s|$)/i;
/** How many wrappers may lie around the strip, and around the panels. */
const MAX_WRAPPERS = 2;

export const isTabPanel = (element: Element): boolean =>
  roleOf(element) === 'tabpanel' || hasClass(element, PANEL_CLASS);

export const isTabStrip = (element: Element): boolean =>
  roleOf(element) === 'tablist' || hasClass(element, /(?:^|\s)tabbed-labels(?:\s|$)/);

/** Each panel with its tab, or none if the panels that follow the strip are not one for each tab. */
export function pairTabs(strip: Element, step: Counter): [panel: Element, tab: Element][] {
  const tabs = elementsIn(strip, step).filter(({ name, attribs }) => attribs.role === 'tab' || name === 'label');
  let outer: Element | undefined = strip;
  for (let level = 0; outer && !nextElement(outer) && level < MAX_WRAPPERS; level++) outer = parentElement(outer);
  let first = outer && nextElement(outer);
  for (let level = 0; first && level <= MAX_WRAPPERS; level++) {
    const panels: Element[] = [];
    for (let panel: Element | undefined = first; panel && isTabPanel(panel); panel = nextElement(panel)) {
      step();
      panels.push(panel);
    }
    if (panels.length === tabs.length) {
      const byPanelId = new Map(tabs.map((tab) => [tab.attribs['aria-controls'], tab]));
      const byId = new Map(tabs.map((tab) => [tab.attribs.id, tab]));
      return panels.map((panel, at) => {
        const { id = '', 'aria-labelledby': tabId = '' } = panel.attribs;
        return [panel, byPanelId.get(id) ?? byId.get(tabId) ?? (tabs[at] as Element)];
      });
    }
    first = first.children.find(isTag);
  }
  return [];
}
