// Tries drafts of a source on the live server. A trial runs the real source behind the real request stack, so what it
// proves holds for a run. Responses are remembered, so a second trial of the same pages sends nothing.
import type { Doubt } from '../../base/doubts/doubt.js';
import { WeirError } from '../../base/errors.js';
import { Failure, Throttled } from '../../base/failures.js';
import { bodyChunks, type HttpResponse } from '../../base/http.js';
import type { SourceRecord } from '../../base/records/identify.js';
import type { JsonObject } from '../../base/records/json.js';
import type { SecretLookup } from '../../base/secrets/references.js';
import { resolveConfig } from '../../config/config.js';
import { loadSource } from '../../engine/context/source-runtime.js';
import { EXTENSIONS } from '../../formats/data/formats.js';
import { unpack } from '../../net/wire/unpack.js';
import type { SourceConfig } from '../../sources/registry.js';
import type { ReadContext, SourceRequest, TaskSpec } from '../../sources/source.js';
import { patientSender, type Visitor } from '../preview/visit.js';
import { openingTasks, withVisitor } from '../preview/visitor.js';
import type { Settings } from './draft.js';
import { contentOf, SNIFFED_BYTES } from './sniff.js';

/** A trial ends after this many pages, or rows. */
const MAX_PAGES = 10;
const MAX_ROWS = 100_000;
/** The longest pause that a server may ask for, and how often, before the command gives up. */
const PAUSE = { ms: 30_000, times: 3 };
/** How many 5xx responses are asked for again in all, so that a passing fault does not rule out a way of paging. */
const RETRIES = 2;
const RETRY_MS = 500;
const NEVER = new AbortController().signal;

/** A first response, unpacked. */
export interface Sample extends HttpResponse {
  /** The body is only the start of a larger one. */
  isCut: boolean;
}

export interface Trial {
  /** The records of each response, in order. */
  pages: JsonObject[][];
  /** The list was read to its end, with no doubt and no failure. */
  isWhole: boolean;
  doubt?: Doubt | undefined;
  failure?: { message: string; status: number | undefined } | undefined;
}

export interface Probe {
  /** The response to a source's first request. With `again`, it is asked for anew. It throws a `Failure`. */
  sample(settings: Settings, options?: { again: boolean }): Promise<Sample>;
  /** Reads a source's first pages, for as long as `goesOn` says. */
  trial(settings: Settings, goesOn?: (pages: JsonObject[][]) => boolean): Promise<Trial>;
  mask(text: string): string;
}

class SeenEnough extends Error {}

async function load(
  settings: Settings,
  lookup: SecretLookup,
): Promise<Pick<Visitor, 'runtime'> & Pick<Visitor['engine'], 'config'>> {
  const config = await resolveConfig({ sources: { source: settings } }, { file: 'the new config', lookup });
  return { config, runtime: await loadSource(config.sources.source as SourceConfig, config.redactor) };
}

/** An engine for one source, which stores nothing. */
export async function withSource<T>(
  settings: Settings,
  lookup: SecretLookup,
  use: (visitor: Visitor) => Promise<T>,
): Promise<T> {
  return withVisitor({ ...(await load(settings, lookup)), stored: undefined }, use);
}

/** Reads a whole body of up to `maxBytes`, or the start of a file that is read as a stream. */
async function sampleOf(response: HttpResponse, maxBytes: number): Promise<Sample> {
  const extensions = Object.values(EXTENSIONS).flat();
  const unpacked = await unpack(response, { maxBytes: Number.POSITIVE_INFINITY, extensions });
  const chunks: Buffer[] = [];
  const taken = (isCut: boolean): Sample => ({ ...unpacked, stream: undefined, body: Buffer.concat(chunks), isCut });
  let bytes = 0;
  for await (const chunk of bodyChunks(unpacked)) {
    const isSniffable = bytes <= SNIFFED_BYTES && bytes + chunk.length > SNIFFED_BYTES;
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > maxBytes || (isSniffable && !['json', 'xml'].includes(contentOf(taken(true))))) return taken(true);
  }
  return taken(false);
}

/** `visitor` has the credentials and the origin that every draft shares. */
export function probeWith(visitor: Visitor, lookup: SecretLookup): Probe {
  const { engine, walk } = visitor;
  const { redactor } = engine.config;
  const remembered = new Map<string, HttpResponse>();
  let [pauses, faults] = [0, 0];

  /** The response's stream, if it has one, is closed when `use` ends. */
  async function withResponse<T>(
    { stream, ...request }: SourceRequest,
    use: (response: HttpResponse) => Promise<T>,
  ): Promise<T> {
    const open = new AbortController();
    try {
      const response = await patientSender(visitor)({
        ...request,
        stream: stream && { ...stream, signal: open.signal },
      });
      if (response.status < 500 || ++faults > RETRIES) return await use(response);
      await engine.clock.sleep(RETRY_MS);
      return await withResponse({ ...request, stream }, use);
    } catch (error) {
      if (!(error instanceof Throttled)) throw error;
      const { waitMs = 1_000, url, message } = error;
      if (waitMs > PAUSE.ms || ++pauses > PAUSE.times)
        throw new WeirError(`${new URL(url).host} asked for a pause (${redactor.text(message)}). Try again later.`);
      await engine.clock.sleep(waitMs);
      return withResponse({ ...request, stream }, use);
    } finally {
      open.abort();
    }
  }

  async function open(settings: Settings): Promise<{ runtime: Visitor['runtime']; task: TaskSpec }> {
    const { runtime } = await load(settings, lookup);
    const [task] = await openingTasks({ ...visitor, runtime }, undefined, 1);
    return { runtime, task };
  }

  const isLasting = ({ status, stream }: HttpResponse): boolean => status < 500 && stream === undefined;

  return {
    mask: redactor.text,

    async sample(settings, { again } = { again: false }) {
      const { runtime, task } = await open(settings);
      const request = runtime.source.request(task, walk);
      const known = again ? undefined : remembered.get(request.url);
      if (known) return { ...known, isCut: false };
      const stream = { maxBytes: Number.POSITIVE_INFINITY };
      const sample = await withResponse({ ...request, stream }, (response) =>
        sampleOf(response, runtime.options.maxBodySize),
      );
      if (!sample.isCut && isLasting(sample) && !again) remembered.set(request.url, sample);
      return sample;
    },

    async trial(settings, goesOn = () => true) {
      const { runtime, task: first } = await open(settings);
      const { source } = runtime;
      const trial: Trial = { pages: [], isWhole: false };
      let rows = 0;

      async function readPage(task: TaskSpec, response: HttpResponse): Promise<TaskSpec | undefined> {
        const page: JsonObject[] = [];
        const keep = (records: SourceRecord[]): void => {
          if (trial.pages.at(-1) !== page) trial.pages.push(page);
          for (const { value } of records) page.push(value);
          rows += records.length;
        };
        const context: ReadContext = {
          at: engine.clock.now(),
          stopping: NEVER,
          fetch: patientSender(visitor),
          download: () => Promise.reject(new Error('A drafted source downloads no files.')),
          async emit(records) {
            keep(records);
            if (rows >= MAX_ROWS) throw new SeenEnough();
          },
        };
        const { records, tasks, doubt } = await source.read(task, response, walk, context);
        keep(records);
        Object.assign(trial, { doubt, isWhole: doubt === undefined && tasks.length === 0 });
        return tasks[0];
      }

      for (let next: TaskSpec | undefined = first; next && trial.pages.length < MAX_PAGES && rows < MAX_ROWS; ) {
        const task: TaskSpec = next;
        let status: number | undefined;
        try {
          const request = source.request(task, walk);
          const read = async (packed: HttpResponse): Promise<TaskSpec | undefined> => {
            const response = (await source.responses?.unpack?.(packed)) ?? packed;
            status = response.status;
            if (isLasting(response)) remembered.set(request.url, response);
            return readPage(task, response);
          };
          const known = remembered.get(request.url);
          next = await (known ? read(known) : withResponse(request, read));
        } catch (error) {
          if (error instanceof SeenEnough) break;
          if (!(error instanceof Failure)) throw error;
          return { ...trial, failure: { message: error.masked(redactor.text), status } };
        }
        if (!goesOn(trial.pages)) break;
      }
      return trial;
    },
  };
}
