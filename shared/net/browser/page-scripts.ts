// The scripts that Weir runs inside a page. They are text, so that no bundler can add a helper that the page lacks.

/** Runs before the scripts of each frame. WebRTC needs no HTTP request to reach an address, so it is taken away. */
export const CLOSE_WAYS_OUT = `for (const name of ['RTCPeerConnection', 'webkitRTCPeerConnection', 'WebTransport', 'SharedWorker'])
  delete globalThis[name];
globalThis.open = () => null;`;

/** Resolves after `ms`, and after the tasks that were waiting by then. A page that is busy makes it late. */
export const pause = (ms: number): string =>
  `new Promise((done) => setTimeout(() => setTimeout(() => done(document.readyState === 'complete'), 4), ${ms}))`;

/** A list of the elements that match. Browsers lack `:contains()`, so at the end of a selector it is applied here. */
function matches(selector: string): string {
  const [, css = selector, , text = ''] = /^(.*):contains\((["']?)([^()]*)\2\)$/s.exec(selector) ?? [];
  const whole = /(^|[\s>+~])$/.test(css) ? `${css}*` : css;
  return `[...document.querySelectorAll(${JSON.stringify(whole)})].filter((one) => one.textContent.includes(${JSON.stringify(text)}))`;
}

export const has = (selector: string): string => `${matches(selector)}.length > 0`;

export const HAS_CONTENT = `Boolean(document.body?.innerText.trim() || document.querySelector('body :is(a, img, input, iframe, frame)')
  || [...document.querySelectorAll('body *')].some((one) => one.shadowRoot))`;

/** Grows when more of a list has loaded. */
export const SIZE = `document.getElementsByTagName('*').length`;

export const LINES = `[...new Set(document.body?.innerText.split('\\n').map((line) => line.trim()).filter(Boolean))]`;

/**
 * Scrolls the page, and each box in it that scrolls, to its end. It goes a screen at a time, since a list may watch for
 * an element that lies above a tall footer. The step back makes a box that was at its end report a scroll again.
 */
export const SCROLL = `(async () => {
  const frame = () => new Promise((done) => { requestAnimationFrame(() => setTimeout(done)); setTimeout(done, 200); });
  const scrolls = (box) => box.scrollHeight > box.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(box).overflowY);
  for (const box of [document.scrollingElement, ...[...document.querySelectorAll('body, body *')].filter(scrolls)]) {
    if (!box) continue;
    const [end, step] = [box.scrollHeight - box.clientHeight, Math.max(box.clientHeight, 200)];
    for (let top = Math.max(box.scrollTop - 1, end - 10 * step); ; top += step) {
      box.scrollTo({ top: Math.min(top, end), behavior: 'instant' });
      await frame();
      if (top >= end) break;
    }
  }
  return true;
})()`;

/** Clicks the first match that is shown and enabled, and says whether there was one. */
export const click = (selector: string): string => `(() => {
  const state = (globalThis.__weirClicks ??= { spent: new WeakSet() });
  state.last = ${matches(selector)}.find((one) => !state.spent.has(one) && one.getClientRects().length > 0
    && !one.matches(':disabled, [aria-disabled=true], [aria-expanded=true]'));
  state.last?.dispatchEvent(new MouseEvent('click', { bubbles: true, cancelable: true, composed: true, view: window }));
  return state.last !== undefined;
})()`;

/** The last click loaded nothing, so that element is not clicked again. */
export const SPEND_CLICK = 'void (globalThis.__weirClicks?.last && __weirClicks.spent.add(__weirClicks.last))';

/**
 * The page as HTML, or `null` if it is longer than `maxChars`. Open shadow roots are written in place of their hosts'
 * children. If scripts have changed the address without loading a document, a `<base>` keeps relative links right.
 */
export const serialise = (maxChars: number): string => `(() => {
  let root = document.documentElement;
  if ([...document.querySelectorAll('*')].some((one) => one.shadowRoot)) {
    const inert = document.implementation.createHTMLDocument('');
    const flat = (node) => {
      const copy = inert.importNode(node, node.localName === 'template');
      const assigned = node.assignedNodes?.() ?? [];
      for (const child of assigned.length > 0 ? assigned : (node.shadowRoot ?? node).childNodes) copy.appendChild(flat(child));
      return copy;
    };
    root = flat(root);
  }
  const loaded = performance.getEntriesByType('navigation')[0]?.name.split('#')[0];
  if (loaded !== location.href.split('#')[0] && !root.querySelector('base[href]'))
    root.querySelector('head')?.prepend(Object.assign(document.createElement('base'), { href: location.href }));
  // Docsify writes a link to a heading as #/page?id=heading, which is no page of its own.
  if (globalThis.$docsify)
    for (const link of root.querySelectorAll('a[href^="#/"][href*="?id="]'))
      link.setAttribute('href', link.getAttribute('href').replace('?id=', '#'));
  const html = (document.compatMode === 'CSS1Compat' ? '<!doctype html>' : '') + root.outerHTML;
  return html.length > ${maxChars} ? null : html;
})()`;

/** Ends a page: its listeners, which `document.open` removes, its requests and timers, and what the tab keeps for it. */
export const STOP = `(() => {
  document.open();
  document.close();
  stop();
  for (let id = setTimeout(() => {}); id > 0; id--) clearTimeout(id);
  name = '';
  sessionStorage.clear();
})()`;
