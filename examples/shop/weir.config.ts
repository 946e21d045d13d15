import { defineConfig } from '@weir-data/weir';

export default defineConfig({
  name: 'shop',
  sources: {
    products: {
      type: 'site',
      start: ['${env:SHOP_URL}/'],
      follow: { include: ['/list/*', '/p/*'] },
      extract: [
        {
          match: '/p/*',
          fields: {
            sku: 'main@data-sku',
            title: 'h1',
            price: { css: '.price', type: 'number' },
            tags: { css: '.tags li', many: true },
          },
        },
      ],
      key: 'sku',
      deletes: true,
      rate: '50/s',
    },
  },
});
