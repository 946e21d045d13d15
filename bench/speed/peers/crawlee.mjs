// Crawlee's quick-start crawler, with its storage in memory and its concurrency fixed from the start.
import { CheerioCrawler, Configuration } from '@crawlee/cheerio';

const [start, concurrency, output] = process.argv.slice(2);

const crawler = new CheerioCrawler(
  {
    minConcurrency: Number(concurrency),
    maxConcurrency: Number(concurrency),
    async requestHandler({ $, request, enqueueLinks, pushData }) {
      if (new URL(request.loadedUrl).pathname.startsWith('/item/')) {
        await pushData({
          sku: $('article').attr('data-sku'),
          title: $('h1').text(),
          price: Number($('.price').text().slice(1)),
          tags: $('.tags li')
            .map((_, tag) => $(tag).text())
            .get(),
        });
      }
      await enqueueLinks();
    },
  },
  new Configuration({ persistStorage: false }),
);

await crawler.run([start]);
await crawler.exportData(output);
