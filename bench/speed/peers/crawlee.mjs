// Crawlee's quick-start crawler, with its queue in memory and its concurrency fixed from the start.
// It appends its rows to a file, which is far quicker than `pushData`.
import { createWriteStream } from 'node:fs';
import { CheerioCrawler, Configuration } from '@crawlee/cheerio';

const [start, concurrency, output] = process.argv.slice(2);
const rows = createWriteStream(output);

const crawler = new CheerioCrawler(
  {
    minConcurrency: Number(concurrency),
    maxConcurrency: Number(concurrency),
    async requestHandler({ $, request, enqueueLinks }) {
      if (new URL(request.loadedUrl).pathname.startsWith('/item/')) {
        const item = {
          sku: $('article').attr('data-sku'),
          title: $('h1').text(),
          price: Number($('.price').text().slice(1)),
          tags: $('.tags li')
            .map((_, tag) => $(tag).text())
            .get(),
        };
        rows.write(`${JSON.stringify(item)}\n`);
      }
      await enqueueLinks();
    },
  },
  new Configuration({ persistStorage: false }),
);

await crawler.run([start]);
rows.end();
