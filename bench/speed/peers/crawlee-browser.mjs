// Crawlee's browser crawler, with its queue in memory, its concurrency fixed from the start, and no fingerprints.
// It appends its rows to a file, which is quicker than `pushData`.
import { createWriteStream } from 'node:fs';
import { Configuration, PlaywrightCrawler } from '@crawlee/playwright';

const [start, concurrency, output, executablePath] = process.argv.slice(2);
const rows = createWriteStream(output);

// Only the shop resolves, so that the browser's own background traffic goes nowhere.
const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--disable-gpu'];

const crawler = new PlaywrightCrawler(
  {
    minConcurrency: Number(concurrency),
    maxConcurrency: Number(concurrency),
    launchContext: { launchOptions: { executablePath, headless: true, args } },
    browserPoolOptions: { useFingerprints: false },
    preNavigationHooks: [(_, navigation) => Object.assign(navigation, { waitUntil: 'domcontentloaded' })],
    async requestHandler({ page, request, enqueueLinks }) {
      await page.waitForSelector('footer', { state: 'attached' });
      if (new URL(request.loadedUrl).pathname.startsWith('/item/')) {
        const read = () => ({
          sku: document.querySelector('article').dataset.sku,
          title: document.querySelector('h1').textContent,
          price: Number(document.querySelector('.price').textContent.slice(1)),
          tags: [...document.querySelectorAll('.tags li')].map((tag) => tag.textContent),
        });
        rows.write(`${JSON.stringify(await page.evaluate(read))}\n`);
      }
      await enqueueLinks();
    },
  },
  new Configuration({ persistStorage: false }),
);

await crawler.run([start]);
rows.end();
