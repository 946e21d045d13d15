// What `weir preview` says of one page. These names are printed by `--json`.

import { counted } from '../../base/display.js';
import { doubtText, plainReader } from '../../base/doubts/doubt.js';
import type { SourceRecord } from '../../base/records/identify.js';
import { type JsonObject, parseJson, stringifyJson } from '../../base/records/json.js';
import { reportIn } from '../../base/rendering.js';
import { runStep } from '../../engine/fetch/step.js';
import type { EmptyField } from '../../formats/html/explain.js';
import { typeOf } from '../../sources/registry.js';
import type { Reading, TaskSpec } from '../../sources/source.js';
import type { Explainer } from '../../sources/source-type.js';
import { stepInput, type Visit, type Visitor, visit } from './visit.js';

/** How many of a list's detail pages are fetched. */
const SHOWN_DETAILS = 3;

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

/** What a failing page does give when no field is required, which shows how to mend its rule. */
async function readLeniently(
  explainer: Explainer | undefined,
  visitor: Visitor,
  { task, responses, isCutShort }: Visit,
): Promise<Reading | undefined> {
  if (!explainer || !responses || isCutShort) return undefined;
  const runtime = { ...visitor.runtime, source: explainer.lenient };
  return runStep(stepInput({ ...visitor, runtime }, task), responses).then(
    ({ reading }) => reading,
    // Any other failure comes again here, and the preview shows it already.
    () => undefined,
  );
}

function nextRequest({ runtime, walk, engine }: Visitor, task: TaskSpec): NextRequest {
  const { text } = engine.config.redactor;
  const { method, url, body, shownAs } = runtime.source.request(task, walk);
  return { method, url: text(shownAs ?? url), body: body && text(body) };
}

async function showOne(visitor: Visitor, visited: Visit): Promise<PagePreview> {
  const { url, entries, error } = visited;
  const rendered = visited.responses?.rendered?.();
  const response = rendered ?? visited.responses?.response;
  const { name, options } = visitor.runtime;
  const explainer = await typeOf(options).loadExplainer?.(options);
  const reading = visited.reading ?? (await readLeniently(explainer, visitor, visited));
  const { redactor } = visitor.engine.config;
  const keyless = ({ value }: SourceRecord): { record: JsonObject } => ({
    record: parseJson(redactor.data(stringifyJson(value))) as JsonObject,
  });
  const records =
    entries?.map(({ key, json }) => ({ key, record: parseJson(String(json)) as JsonObject })) ??
    reading?.records.map(keyless) ??
    [];
  const { empty, notes } =
    explainer && response && response.status < 300
      ? await explainer.explain(response, records.length > 0, visited.task)
      : { empty: [], notes: [] };
  if (rendered) {
    const failed = reportIn(rendered).failed.map(
      (request) => `Its request for ${request.url} failed (${request.reason}).`,
    );
    notes.push('It was rendered in a browser.', ...failed);
  }
  const { filtered = 0, canonicalCopies, canonicalIgnored, missingFiles = 0 } = reading?.counts ?? {};
  if (canonicalCopies) notes.push(`This is the record of its canonical page, ${reading?.owner}.`);
  if (canonicalIgnored) notes.push('It keeps its own record: the canonical page that it names is no copy of it.');
  if (missingFiles > 0) notes.push(`\`allowMissing\` gave null for ${counted(missingFiles, 'file')}.`);
  if (filtered > 0) notes.push(`\`transform.where\` dropped ${filtered}.`);
  const dropped = (reading?.records.length ?? 0) - filtered - records.length;
  // Records that share a key are dropped too, with no hook.
  if (dropped > 0 && visitor.runtime.options.hooks.record) notes.push(`The record hook dropped ${dropped}.`);
  if (visited.isCutShort) notes.push('The response has more records than these.');
  if (reading?.doubt) notes.push(doubtText(reading.doubt, plainReader(name)));

  const isDetail = visitor.runtime.source.pages?.details?.isDetail;
  const tasks = reading?.tasks.filter(({ data }) => !isDetail?.(data)) ?? [];
  return {
    source: name,
    url: redactor.text(url),
    status: response?.status,
    records,
    empty: empty.map((field) => ({ ...field, why: redactor.text(field.why) })),
    links: typeOf(options).readsPages ? tasks.map((task) => redactor.text(task.url)) : [],
    next: tasks[0] && nextRequest(visitor, tasks[0]),
    counts: reading?.counts ?? {},
    notes: notes.map(redactor.text),
    error,
  };
}

/** A list's records are those of its first few details, and a detail's field is empty in so many of those. */
export async function showPage(visitor: Visitor, visited: Visit): Promise<PagePreview> {
  const shown = await showOne(visitor, visited);
  const isDetail = visitor.runtime.source.pages?.details?.isDetail;
  const details = visited.reading?.tasks.filter(({ data }) => isDetail?.(data)) ?? [];
  const sample = details.slice(0, SHOWN_DETAILS);
  const empty = new Map<string, EmptyField>();
  for (const task of sample) {
    const detail = await showOne(visitor, await visit(visitor, task));
    shown.records.push(...detail.records);
    for (const { field, why } of detail.empty) {
      const known = empty.get(field) ?? { field: `detail.fields.${field}`, empty: 0, of: sample.length, why };
      empty.set(field, { ...known, empty: known.empty + 1 });
    }
    const notes = detail.error === undefined ? detail.notes : [`It gives no record. ${detail.error}`];
    shown.notes.push(...notes.map((note) => `The detail page ${detail.url}: ${note}`));
  }
  if (details.length > sample.length)
    shown.notes.push(`Only the first ${sample.length} of its ${details.length} detail pages were fetched.`);
  return { ...shown, empty: [...shown.empty, ...empty.values()] };
}

/** A URL does not say that it is a detail page. So one that gives nothing else is tried with each rule's `detail.fields`. */
export async function showNamedPage(visitor: Visitor, task: TaskSpec): Promise<PagePreview> {
  const visited = await visit(visitor, task);
  const shown = await showPage(visitor, visited);
  const details = visitor.runtime.source.pages?.details;
  const isList = visited.reading?.tasks.some(({ data }) => details?.isDetail(data));
  if (!details || isList || shown.records.length > 0 || shown.status !== 200) return shown;
  const tries: PagePreview[] = [];
  for (const detail of details.withoutList(task)) tries.push(await showOne(visitor, await visit(visitor, detail)));
  const [best] = tries.sort((a, b) => b.records.length - a.records.length || a.empty.length - b.empty.length);
  if (best === undefined) return shown;
  const empty = best.empty.map((field) => ({ ...field, field: `detail.fields.${field.field}` }));
  const note = 'It was also read as a detail page. In a run, it gives a record only with a card that links to it.';
  const notes = [...new Set([...shown.notes, note, ...best.notes])];
  return { ...shown, records: best.records, empty: [...shown.empty, ...empty], notes };
}
