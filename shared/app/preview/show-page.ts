// What `weir preview` says of one page. These names are printed by `--json`.

import { mapValues } from '../../base/collections.js';
import { decodeText } from '../../base/decode-text.js';
import { doubtText, plainReader } from '../../base/doubts/doubt.js';
import type { HttpResponse } from '../../base/http.js';
import type { SourceRecord } from '../../base/records/identify.js';
import { type JsonObject, parseJson, stringifyJson } from '../../base/records/json.js';
import type { EmptyField } from '../../formats/html/explain.js';
import type { RuleOptions } from '../../formats/html/schema.js';
import { contentTypeOf, isHtml } from '../../net/wire/content-type.js';
import type { SourceConfig } from '../../sources/registry.js';
import { createSource } from '../../sources/registry.js';
import type { Reading, TaskSpec } from '../../sources/source.js';
import type { Visit, Visitor } from './visit.js';

export interface NextRequest {
  method: string;
  url: string;
  body?: string | undefined;
}

export interface PagePreview {
  source: string;
  url: string;
  status?: number | undefined;
  /** On a page that would fail, they have no key. */
  records: { key?: string; record: JsonObject }[];
  empty: EmptyField[];
  /** For a site, the pages that would be followed. */
  links: string[];
  next?: NextRequest | undefined;
  counts: Record<string, number>;
  notes: string[];
  error?: string | undefined;
}

type SiteConfig = Extract<SourceConfig, { type: 'site' }>;

async function explainPage(options: SiteConfig, response: HttpResponse): Promise<Pick<PagePreview, 'empty' | 'notes'>> {
  const contentType = contentTypeOf(response);
  if (!isHtml(contentType, response.body))
    return { empty: [], notes: [`It is ${contentType.type ?? 'of no stated type'}, and rules apply only to HTML.`] };
  const [{ explainRules }, { pageRecords }, { declaredEncoding }] = await Promise.all([
    import('../../formats/html/explain.js'),
    import('../../sources/site/page-records.js'),
    import('../../net/wire/charset.js'),
  ]);
  const { pathname, search } = new URL(response.url);
  const rules = pageRecords(options).rulesFor(pathname + search);
  if (rules.length === 0) {
    const patterns = options.extract?.flatMap(({ match }) => match ?? []).join(', ');
    return { empty: [], notes: [`No rule matches the path ${pathname}; the rules match ${patterns}.`] };
  }
  const encoding = options.encoding ?? declaredEncoding(response);
  const page = { html: decodeText(response.body, encoding), url: response.url, encoding };
  const own = rules.filter((rule) => rule !== 'default');
  return { empty: await explainRules(page, own, options.timeZone), notes: [] };
}

const optional = (fields: RuleOptions['fields']): RuleOptions['fields'] =>
  mapValues(fields, (field) => ({ ...field, required: false, fields: field.fields && optional(field.fields) }));

/** What a page that fails as empty does give, which is what shows how to mend its rule. */
async function readLeniently(
  { runtime: { options }, walk }: Visitor,
  { task, response }: Visit,
): Promise<Reading | undefined> {
  if (options.type !== 'site' || response === undefined) return undefined;
  const extract = options.extract?.map((rule) => ({ ...rule, allowEmpty: true, fields: optional(rule.fields) }));
  const source = await createSource({ ...options, extract });
  // Any other failure comes again, and is shown already.
  return source.read(task, response, walk).catch(() => undefined);
}

function nextRequest({ runtime, walk, engine }: Visitor, task: TaskSpec): NextRequest {
  const { text } = engine.config.redactor;
  const { method, url, body } = runtime.source.request(task, walk);
  return { method, url: text(url), body: body && text(body) };
}

export async function showPage(visitor: Visitor, visited: Visit): Promise<PagePreview> {
  const { url, response, entries, error } = visited;
  const reading = visited.reading ?? (await readLeniently(visitor, visited));
  const { name, options } = visitor.runtime;
  const { redactor } = visitor.engine.config;
  const keyless = ({ value }: SourceRecord): { record: JsonObject } => ({
    record: parseJson(redactor.data(stringifyJson(value))) as JsonObject,
  });
  const records =
    entries?.map(({ key, json }) => ({ key, record: parseJson(json) as JsonObject })) ??
    reading?.records.map(keyless) ??
    [];
  const isRuled = options.type === 'site' && response !== undefined && response.status < 300;
  const { empty, notes } =
    isRuled && !(options.hooks.parse && records.length > 0)
      ? await explainPage(options, response)
      : { empty: [], notes: [] };
  const dropped = (reading?.records.length ?? 0) - records.length;
  if (dropped > 0) notes.push(`The record hook dropped ${dropped}.`);
  if (reading?.doubt) notes.push(doubtText(reading.doubt, plainReader(name)));

  const tasks = reading?.tasks ?? [];
  return {
    source: name,
    url: redactor.text(url),
    status: response?.status,
    records,
    empty: empty.map((field) => ({ ...field, why: redactor.text(field.why) })),
    links: options.type === 'site' ? tasks.map((task) => redactor.text(task.url)) : [],
    next: tasks[0] && nextRequest(visitor, tasks[0]),
    counts: reading?.counts ?? {},
    notes: notes.map(redactor.text),
    error,
  };
}
