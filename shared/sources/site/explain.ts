// Says why a page gave empty fields or no record, for `weir preview`.

import { mapValues } from '../../base/collections.js';
import { decodeText } from '../../base/decode-text.js';
import type { HttpResponse } from '../../base/http.js';
import type { SourceOptions } from '../../base/options/source-options.js';
import { documentKind } from '../../formats/documents/kind.js';
import { explainRules } from '../../formats/html/explain.js';
import type { RuleOptions } from '../../formats/html/schema.js';
import { declaredEncoding } from '../../net/wire/charset.js';
import { contentTypeOf, isHtml } from '../../net/wire/content-type.js';
import type { Explainer } from '../source-type.js';
import { pageRecords } from './page-records.js';
import type { SiteOptions } from './schema.js';
import { siteSource } from './site.js';
import type { SiteData } from './task.js';

type SiteConfig = SourceOptions & SiteOptions;

async function explainPage(
  options: SiteConfig,
  response: HttpResponse,
  data: SiteData | undefined,
): ReturnType<Explainer['explain']> {
  const contentType = contentTypeOf(response);
  if (documentKind(response))
    return {
      empty: [],
      notes: options.documents ? [] : ['It is a document, which gives a record with `documents: true`.'],
    };
  if (!isHtml(contentType, response.body))
    return { empty: [], notes: [`It is ${contentType.type ?? 'of no stated type'}, and rules apply only to HTML.`] };
  const { pathname, search, hash } = new URL(response.url);
  const rules = pageRecords(options).rulesFor(pathname + search + hash, data);
  if (rules.length === 0) {
    const patterns = options.extract?.flatMap(({ match }) => match ?? []).join(', ');
    return { empty: [], notes: [`No rule matches the path ${pathname}; the rules match ${patterns}.`] };
  }
  const encoding = options.encoding ?? declaredEncoding(response);
  const page = { html: decodeText(response.body, encoding), url: response.url, encoding };
  const own = rules.filter((rule) => rule !== 'default');
  return { empty: await explainRules(page, own, options.timeZone), notes: [] };
}

/** A file is shown as its URL, since its download may be what failed. */
const optional = (fields: RuleOptions['fields']): RuleOptions['fields'] =>
  mapValues(fields, (field) => ({
    ...field,
    required: false,
    type: field.type === 'file' ? 'url' : field.type,
    fields: field.fields && optional(field.fields),
  }));

export function siteExplainer(options: SiteConfig): Explainer {
  const extract = options.extract?.map((rule) => ({
    ...rule,
    allowEmpty: true,
    fields: optional(rule.fields),
    detail: rule.detail && { link: { ...rule.detail.link, required: false }, fields: optional(rule.detail.fields) },
  }));
  return {
    // The rules do not apply to a page whose records came from the `parse` hook.
    explain: async (response, hasRecords, task) =>
      options.hooks.parse && hasRecords
        ? { empty: [], notes: [] }
        : explainPage(options, response, task?.data as SiteData | undefined),
    lenient: siteSource({ ...options, extract }),
  };
}
