import { findBrowser } from '../../dist/shared/net/browser/find-browser.js';
import { shopSource } from './crawls.mjs';
import { crawleeScript } from './install.mjs';
import { checkRows, inTurns, measure, rowsUnder, scratch, serving, weirProject } from './measure.mjs';
import { printHeading, printRatio, printResult } from './report.mjs';
import { shop } from './shop.mjs';

/** The most tabs that Weir opens. */
const CONCURRENCY = 8;

const SHELL =
  '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>Shop</title></head><body><div id="app"></div><script src="/app.js"></script></body></html>';
const SCRIPT = `fetch('/content' + location.pathname).then((response) => response.text()).then((html) => {
  document.querySelector('#app').append(...new DOMParser().parseFromString(html, 'text/html').body.childNodes);
});`;

/** The shop, in which the pages that `isScripted` picks come empty, and a script fetches what they show. */
function scriptedShop(items, isScripted) {
  const plain = shop(items);
  function handle(request, response) {
    const { url, headers } = request;
    if (url.startsWith('/content/')) return plain.handle({ url: url.slice('/content'.length), headers }, response);
    if (url === '/app.js')
      return response
        .writeHead(200, { 'content-type': 'text/javascript', 'cache-control': 'max-age=3600' })
        .end(SCRIPT);
    if (!isScripted(url)) return plain.handle(request, response);
    response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).end(SHELL);
  }
  return { ...plain, handle };
}

const weir = (mode) => async (url) => {
  const project = weirProject({ ...shopSource(url), concurrency: CONCURRENCY, render: { mode, waitFor: 'footer' } });
  return { result: await project.run(), rows: project.rows() };
};

async function crawlee(url) {
  const folder = scratch();
  const script = [crawleeScript('crawlee-browser.mjs'), `${url}/`, `${CONCURRENCY}`, 'items.jsonl', findBrowser()];
  const result = await measure(folder, [process.execPath, ...script]);
  return { result, rows: rowsUnder(folder) };
}

async function race(title, { pages, handle, expected }, mode, { runs, peers }) {
  const crawl = (who, crawler) => async () => {
    const { result, rows } = await serving(handle, crawler);
    checkRows(who, rows, expected);
    return result;
  };
  printHeading(title, 'pages/s');
  const [ours, theirs] = await inTurns(runs, crawl('Weir', weir(mode)), peers ? [crawl('Crawlee', crawlee)] : []);
  printResult(`Weir, ${mode}`, pages, ours);
  if (!theirs) return;
  printResult('Crawlee', pages, theirs);
  printRatio("times Crawlee's pages/s", theirs.seconds / ours.seconds);
  printRatio("Crawlee's CPU time over Weir's", theirs.cpu / ours.cpu);
}

export async function inBrowsers({ pages = 200, ...options }) {
  const [few, many] = [pages / 2, pages];
  const everyPage = (url) => /^\/($|item|shelf)/.test(url);
  const everyTenth = (url) => /^\/item\/\d*0$/.test(url);
  await race(`A shop of ${few} items that is all scripts`, scriptedShop(few, everyPage), 'always', options);
  await race(`A shop of ${many} items, one in ten by script`, scriptedShop(many, everyTenth), 'auto', options);
}
