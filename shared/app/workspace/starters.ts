// What `weir init` writes. example.com is kept for examples, so the starter can be run as it stands.

export type Format = 'yaml' | 'ts' | 'js' | 'json';

const yaml = (name: string, schema: string): string => `# yaml-language-server: $schema=${schema}
# \`weir check\` checks this file, \`weir run\` runs it and \`weir cat pages\` prints the rows.
name: ${JSON.stringify(name)}

defaults:
  rate: 2/s # for each host, however many workers run

sources:
  pages:
    type: site
    start: [https://example.com/]
    follow: { maxDepth: 2 }
    extract:
      - fields:
          title: h1 # a CSS selector
          links: { css: a, attr: href, type: url, many: true }
    # schedule: every 6h # kept by \`weir serve\`, or on AWS after \`weir deploy\`

  # orders:
  #   type: api
  #   request: { url: https://api.example/orders }
  #   auth: { type: bearer, token: "\${env:ORDERS_TOKEN}" }
  #   records: data
  #   paginate: { type: offset, param: offset, sizeParam: limit, size: 100 }
  #   incremental: { field: updated_at, param: since }
`;

const script = (
  name: string,
): string => `// \`weir check\` checks this file, \`weir run\` runs it and \`weir cat pages\` prints the rows.
import { defineConfig } from '@weir-data/weir';

export default defineConfig({
  name: '${name}',
  defaults: { rate: '2/s' },
  sources: {
    pages: {
      type: 'site',
      start: ['https://example.com/'],
      follow: { maxDepth: 2 },
      extract: [{ fields: { title: 'h1', links: { css: 'a', attr: 'href', type: 'url', many: true } } }],
      hooks: {
        // Return the record to keep, or null to drop it.
        record: (record) => record,
      },
    },
  },
});
`;

const json = (name: string, schema: string): string => `{
  "$schema": ${JSON.stringify(schema)},
  "name": "${name}",
  "defaults": { "rate": "2/s" },
  "sources": {
    "pages": {
      "type": "site",
      "start": ["https://example.com/"],
      "follow": { "maxDepth": 2 },
      "extract": [{ "fields": { "title": "h1", "links": { "css": "a", "attr": "href", "type": "url", "many": true } } }]
    }
  }
}
`;

export const STARTERS: Record<Format, (name: string, schema: string) => string> = {
  yaml,
  ts: script,
  js: script,
  json,
};
