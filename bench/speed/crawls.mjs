import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { crawleeScript, peerFile, peerPython } from './install.mjs';
import { checkRows, measure, median, repeated, rowsUnder, scratch, serving, weirProject } from './measure.mjs';
import { printGoal, printHeading, printResult } from './report.mjs';
import { shop } from './shop.mjs';

const ITEMS = 5000;
const CONCURRENCY = 32;

export const shopSource = (url) => ({
  type: 'site',
  start: `${url}/`,
  follow: true,
  extract: [
    {
      match: '/item/*',
      fields: {
        sku: 'article@data-sku',
        title: 'h1',
        price: { css: '.price', type: 'number' },
        tags: { css: '.tags li', many: true },
      },
    },
  ],
  key: 'sku',
  rate: 'unlimited',
  concurrency: CONCURRENCY,
});

async function weir(url) {
  const project = weirProject(shopSource(url));
  return { result: await project.run(), rows: project.rows() };
}

async function crawlee(url) {
  const folder = scratch();
  const result = await measure(folder, [process.execPath, crawleeScript(), `${url}/`, `${CONCURRENCY}`, 'items.json']);
  return { result, rows: JSON.parse(readFileSync(join(folder, 'items.json'), 'utf8')) };
}

async function scrapy(url) {
  const folder = scratch();
  const limits = ['CONCURRENT_REQUESTS', 'CONCURRENT_REQUESTS_PER_DOMAIN'].flatMap((name) => [
    '-s',
    `${name}=${CONCURRENCY}`,
  ]);
  const spider = ['runspider', peerFile('spider.py'), '-a', `url=${url}/`, '-O', 'items.jsonl', ...limits];
  return { result: await measure(folder, [peerPython(), '-m', 'scrapy', ...spider]), rows: rowsUnder(folder) };
}

async function crawl(who, crawler, items, runs) {
  const { pages, handle, expected } = shop(items);
  const figures = await repeated(runs, async () => {
    const { result, rows } = await serving(handle, crawler);
    checkRows(who, rows, expected);
    return result;
  });
  printResult(who, pages, figures);
  return { ...figures, perPage: figures.seconds / pages };
}

export async function againstCrawlers({ runs, peers }) {
  printHeading('A shop of 5,000 items; every record of every crawler is checked', 'pages/s');
  const ours = await crawl('Weir', weir, ITEMS, runs);
  if (peers) {
    const theirs = [await crawl('Crawlee', crawlee, ITEMS, 1), await crawl('Scrapy', scrapy, ITEMS, 1)];
    const best = Math.min(...theirs.map(({ seconds }) => seconds));
    printGoal("times the faster peer's pages/s", best / ours.seconds, { atLeast: 8 });
  }
  printGoal('peak MB', ours.megabytes, { under: 250 });
}

export async function tenTimesThePages({ runs }) {
  printHeading('Ten times the pages', 'pages/s');
  const small = await crawl('Weir, 5,000 items', weir, ITEMS, runs);
  const large = await crawl('Weir, 50,000 items', weir, 10 * ITEMS, 1);
  printGoal('times the time per page', large.perPage / small.perPage, { under: 1.15 });
  printGoal('times the peak memory', large.megabytes / small.megabytes, { under: 1.25 });
  printGoal('peak MB', large.megabytes, { under: 250 });
}

export async function secondRun({ runs }) {
  printHeading('A second run over an unchanged shop that sends ETags', 'pages/s');
  const { pages, handle, sent, expected } = shop(ITEMS, { etags: true });
  const [firsts, seconds] = [[], []];
  await serving(handle, async (url) => {
    while (firsts.length < runs) {
      const project = weirProject(shopSource(url));
      firsts.push(await project.run());
      seconds.push(await project.run());
      checkRows('Weir', project.rows(), expected);
    }
  });
  if (sent.whole !== runs * pages || sent.unchanged !== runs * pages)
    throw new Error(`Each page should be sent once and then found unchanged once: ${JSON.stringify(sent)}`);
  const [first, second] = [median(firsts), median(seconds)];
  printResult('first run', pages, first);
  printResult('second run', pages, second);
  printGoal("share of the first run's time", second.seconds / first.seconds, { under: 1 / 3 });
}
