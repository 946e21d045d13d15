// Pages that scripts fill, for the tests of rendering. They need Chromium on the path, or WEIR_BROWSER.
import type { testBench } from '../../support/engine.js';
import { type Handler, reply } from '../../support/origin.js';

export const PROSE = 'Each stool is turned from ash that has dried for three years in the loft. '.repeat(4);

/** The script has `app`, the element to fill, and `get(url)` for JSON. */
export const shell = (script: string, before = '') =>
  `<!doctype html><title>Shop</title>${before}<div id="app"></div><script type="module">
  const app = document.getElementById('app'), get = async (url) => (await fetch(url)).json();\n${script}</script>`;

export const json = (value: unknown, headers = {}): Handler =>
  reply(JSON.stringify(value), { 'content-type': 'application/json', ...headers });

export const script = (text: string): Handler => reply(text, { 'content-type': 'text/javascript' });

export const siteAt = (origin: string, paths: string[], options: object = {}) => ({
  type: 'site',
  start: paths.map((path) => origin + path),
  follow: false,
  rate: 'unlimited',
  retry: { network: [], server: [], empty: [], tiers: [] },
  render: { waitFor: 'h1' },
  extract: [{ fields: { title: 'h1' } }],
  ...options,
});

type Bench = ReturnType<typeof testBench>;

const pathOf = (url: string) => url.replace(/^http:\/\/[^/]+/, '');

/** Each page's newest title, by its path. */
export const titlesOf = async (bench: Bench) =>
  Object.fromEntries((await bench.rows()).map(({ _weir, title }) => [pathOf(_weir.key), title]));

export const errorsOf = async (bench: Bench) =>
  Object.fromEntries((await bench.failed()).map(({ url, error }) => [pathOf(url), error]));
