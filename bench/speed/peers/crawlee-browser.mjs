// Crawlee's browser crawler, with its storage in memory, its concurrency fixed from the start, and no fingerprints.
import { Configuration, PlaywrightCrawler } from '@crawlee/playwright';

const [start, concurrency, output, executablePath] = process.argv.slice(2);

// Only the shop resolves, so that the browser's own background traffic goes nowhere.
const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--disable-gpu'];

const crawler = new PlaywrightCrawler(
  {
    minConcurrency: Number(concurrency),
    maxConcurrency: Number(concurrency),
    launchContext: { launchOptions: { executablePath, headless: true, args } },
    browserPoolOptions: { useFingerprints: false },
    preNavigationHooks: [(_, navigation) => Object.assign(navigation, { waitUntil: 'domcontentloaded' })],
    async requestHandler({ page, request, enqueueLinks, pushData }) {
      await page.waitForSelector('footer', { state: 'attached' });
      if (new URL(request.loadedUrl).pathname.startsWith('/item/')) {
        const read = () => ({
          sku: document.querySelector('article').dataset.sku,
          title: document.querySelector('h1').textContent,
          price: Number(document.querySelector('.price').textContent.slice(1)),
          tags: [...document.querySelectorAll('.tags li')].map((tag) => tag.textContent),
        });
        await pushData(await page.evaluate(read));
      }
      await enqueueLinks();
    },
  },
  new Configuration({ persistStorage: false }),
);

await crawler.run([start]);
await crawler.exportData(output);
