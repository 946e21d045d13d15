// Compiled by types.test.ts. Each marked line must fail to compile, and the rest must not.
import { defineConfig } from '@weir-data/weir';

defineConfig({
  name: 'typed',
  aws: { stage: 'prod', maxConcurrency: 10 },
  defaults: { rate: '5/s', retry: { tiers: [] }, hooks: { record: (record, { source }) => ({ ...record, source }) } },
  sources: {
    site: { type: 'site', start: 'https://shop.example/', follow: { maxDepth: 2 }, schedule: null, key: ['a', 'b'] },
    api: {
      type: 'api',
      request: { url: 'https://api.example/', params: { limit: 5 } },
      auth: { type: 'bearer', token: '${env:TOKEN}' },
      paginate: { type: 'offset', param: 'offset' },
      hooks: {
        request(request) {
          request.headers['x-signature'] = request.url;
        },
        parse: async ({ text }) => JSON.parse(text),
      },
    },
    // @ts-expect-error: a misspelt key
    misspelt: { type: 'feed', url: 'https://feed.example/', concurency: 4 },
    // @ts-expect-error: a key of another type
    mixed: { type: 'feed', url: 'https://feed.example/', start: [] },
    // @ts-expect-error: a record hook gives a record
    hooked: { type: 'feed', url: 'https://feed.example/', hooks: { record: () => 'text' } },
  },
});
