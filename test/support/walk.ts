// Drives a pure source as the engine does, with a function for the server, so that thousands of walks take seconds.
import { type Doubt, doubtText, plainReader } from '../../shared/base/doubts/doubt.js';
import { keyReader } from '../../shared/base/records/identify.js';
import { parseJson, stringifyJson } from '../../shared/base/records/json.js';
import { checkSource } from '../../shared/config/source-config.js';
import { createSource } from '../../shared/sources/registry.js';
import type { SealedRow, TaskSpec, Walk, WalkEvidence } from '../../shared/sources/source.js';

/** Never contacted. */
export const API = 'http://127.0.0.1:1';
export const NOW = Date.parse('2026-03-10T12:00:00Z');

export interface Asked {
  url: string;
  method: string;
  headers: Record<string, string>;
  path: string;
  query: Record<string, string>;
  body: string | undefined;
  // biome-ignore lint/suspicious/noExplicitAny: each test knows the body that it configured
  json: any;
}

class Answer {
  constructor(
    readonly body: unknown,
    readonly status: number,
    readonly headers: Record<string, string>,
  ) {}
}

/** A server returns a JSON value, or this. A string or buffer here is sent as it is. */
export const answer = (body: unknown, status = 200, headers = {}) => new Answer(body, status, headers);

export const range = (first: number, last: number) => Array.from({ length: last - first + 1 }, (_, at) => first + at);
export const rowsOf = (first: number, last: number) => range(first, last).map((id) => ({ id }));

export function problemsOf(written: object): string[] {
  const { problems } = checkSource('s', { type: 'api', request: { url: `${API}/rows` }, ...written });
  return problems.map(({ path, message }) => `${path.slice(2).join('.')}: ${message}`);
}

export async function sourceOf(written: object) {
  const { value: config } = checkSource('s', {
    type: 'api',
    ...('url' in written ? {} : { request: { url: `${API}/rows` } }),
    ...written,
  });
  if (!config) throw new Error(problemsOf(written).join('\n'));
  return { config, source: await createSource(config) };
}

export async function* streamOf<T>(items: Iterable<T>) {
  yield* items;
}

const stored = <T>(value: T): T => (value === undefined ? value : JSON.parse(JSON.stringify(value)));
const MAX_REQUESTS = 6_000;

interface WalkOptions extends Partial<Walk> {
  parentRows?: SealedRow[];
}

/** With a `cursor`, the walk is incremental unless `mode` says otherwise. A task's failure rejects. */
export async function walk(written: object, server: (asked: Asked) => unknown, options: WalkOptions = {}) {
  const { config, source } = await sourceOf(written);
  const keyOf = keyReader(config.key);
  const { parentRows = [], ...given } = options;
  const walk: Walk = { number: 1, startedAt: NOW, mode: given.cursor ? 'incremental' : 'full', errorRate: 0, ...given };
  const result = {
    asked: [] as Asked[],
    tasks: [] as TaskSpec[],
    records: new Map<string, unknown>(),
    late: [] as string[],
    counts: {} as Record<string, number>,
    doubt: undefined as string | undefined,
    doubtKind: undefined as string | undefined,
    // biome-ignore lint/suspicious/noExplicitAny: its shape is the source's own
    cursor: undefined as any,
    mostOpen: 0,
  };
  const known = new Set<string>();
  const evidence: unknown[] = [];

  function take(step: { tasks?: TaskSpec[]; counts?: Record<string, number>; doubt?: Doubt }) {
    for (const task of step.tasks ?? [])
      if (known.size < known.add(task.identity).size) result.tasks.push(stored(task));
    for (const [name, count] of Object.entries(step.counts ?? {}))
      result.counts[name] = (result.counts[name] ?? 0) + count;
    result.doubt ??= step.doubt && doubtText(step.doubt, plainReader('s'));
    result.doubtKind ??= step.doubt?.kind;
    result.mostOpen = Math.max(result.mostOpen, result.tasks.length - result.asked.length);
  }

  const fold: WalkEvidence<unknown>['fold'] = async (state, add) => {
    add(state, evidence);
    return state;
  };
  const inputs = { rowsOf: (_name: string, after: number) => streamOf(parentRows.filter(({ seq }) => seq > after)) };
  for await (const task of source.open(walk, inputs)) take({ tasks: [task] });
  do {
    for (let task = result.tasks[result.asked.length]; task; task = result.tasks[result.asked.length]) {
      if (result.asked.length === MAX_REQUESTS) throw new Error('The walk does not end.');
      const { url, method, headers, body } = source.request(task, walk);
      const { pathname: path, searchParams } = new URL(url);
      const asked = {
        url,
        method,
        headers,
        path,
        query: Object.fromEntries(searchParams),
        body,
        json: body && headers['content-type'] === 'application/json' ? parseJson(body) : undefined,
      };
      result.asked.push(asked);
      const said = server(asked);
      const raw = said instanceof Answer && (typeof said.body === 'string' || Buffer.isBuffer(said.body));
      const reply = said instanceof Answer ? said : answer(said);
      const bytes = Buffer.from(raw ? (reply.body as string) : stringifyJson(reply.body as never));
      const reading = await source.read(task, { ...reply, url, body: bytes }, walk, {} as never);
      for (const record of reading.records) {
        const key = keyOf(record);
        result.records.set(key, record.value);
        if (record.late) result.late.push(key);
      }
      // The engine promises no order.
      if (reading.evidence !== undefined) evidence.splice(evidence.length >> 1, 0, stored(reading.evidence));
      take(reading);
    }
    const verdict = (result.doubt === undefined && (await source.review?.(walk, { fold }))) || {};
    take(verdict);
    result.cursor = stored(verdict.cursor);
  } while (result.tasks.length > result.asked.length);
  return { ...result, ids: [...result.records.keys()].map(Number).sort((a, b) => a - b) };
}
