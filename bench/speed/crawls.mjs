import { crawleeScript, peerFile, peerPython } from './install.mjs';
import { checkRows, inTurns, measure, median, rowsUnder, scratch, serving, weirProject } from './measure.mjs';
import { printGoal, printHeading, printMemoryGoal, printRatio, printResult } from './report.mjs';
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
  const result = await measure(folder, [process.execPath, crawleeScript(), `${url}/`, `${CONCURRENCY}`, 'items.jsonl']);
  return { result, rows: rowsUnder(folder) };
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

const crawl = (who, crawler, items) => async () => {
  const { handle, expected } = shop(items);
  const { result, rows } = await serving(handle, crawler);
  checkRows(who, rows, expected);
  return result;
};

function report(who, items, figures) {
  const { pages } = shop(items);
  printResult(who, pages, figures);
  return { ...figures, perPage: figures.seconds / pages };
}

export async function againstCrawlers({ runs, peers, pages: items = ITEMS }) {
  printHeading(`A shop of ${items.toLocaleString('en')} items; every record of every crawler is checked`, 'pages/s');
  const others = Object.entries(peers ? { Crawlee: crawlee, Scrapy: scrapy } : {});
  const [figures, ...theirs] = await inTurns(
    runs,
    crawl('Weir', weir, items),
    others.map(([who, crawler]) => crawl(who, crawler, items)),
  );
  const ours = report('Weir', items, figures);
  if (peers) {
    const best = Math.min(...others.map(([who], i) => report(who, items, theirs[i]).seconds));
    printGoal("times the faster peer's pages/s", best / ours.seconds, { atLeast: 8 });
  }
  printMemoryGoal(ours);
}

export async function tenTimesThePages({ runs }) {
  printHeading('Ten times the pages', 'pages/s');
  const figures = await inTurns(runs, crawl('Weir', weir, ITEMS), [crawl('Weir', weir, 10 * ITEMS)]);
  const small = report('Weir, 5,000 items', ITEMS, figures[0]);
  const large = report('Weir, 50,000 items', 10 * ITEMS, figures[1]);
  printRatio('times the time per page', large.perPage / small.perPage);
  printRatio('times the peak memory', large.megabytes / small.megabytes);
}

export async function secondRun({ runs, pages: items = 20_000 }) {
  printHeading(
    `A second run over an unchanged shop of ${items.toLocaleString('en')} items that sends ETags`,
    'pages/s',
  );
  const { pages, handle, sent, expected } = shop(items, { etags: true });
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
  printGoal("share of the first run's time", second.seconds / first.seconds, { under: 0.33 });
  printMemoryGoal(...firsts, ...seconds);
}
