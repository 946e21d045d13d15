import { messageOf, UsageError } from '../../base/errors.js';
import { formatPath } from '../../base/tree.js';
import { allFields } from '../../formats/html/schema.js';
import type { SiteOptions } from './schema.js';

/** The config's schema cannot do this, since it would have to load the XPath library for every config. */
export async function checkXPaths({ name, extract = [] }: SiteOptions & { name: string }): Promise<void> {
  for (const [index, { fields, detail }] of extract.entries()) {
    const places = [
      { at: ['fields'], fields },
      ...(detail
        ? [
            { at: ['detail'], fields: { link: detail.link } },
            { at: ['detail', 'fields'], ...detail },
          ]
        : []),
    ];
    for (const place of places) {
      for (const [keys, { xpath }] of allFields(place.fields)) {
        if (xpath === undefined) continue;
        const { compileXPath } = await import('../../formats/html/xpath.js');
        try {
          compileXPath(xpath);
        } catch (error) {
          const where = formatPath(['sources', name, 'extract', index, ...place.at, ...keys, 'xpath']);
          throw new UsageError(`${where}: expected XPath 1.0 (${messageOf(error)}), not ${JSON.stringify(xpath)}`);
        }
      }
    }
  }
}
