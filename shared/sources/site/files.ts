// Downloads what a site's `type: file` fields link to. It wraps the whole reading of a page, so it finds the links
// wherever they are in a record: nested, in a list or from a detail page.
import type { Doubt } from '../../base/doubts/doubt.js';
import { Failure, Skipped } from '../../base/failures.js';
import type { SourceOptions } from '../../base/options/source-options.js';
import type { SourceRecord } from '../../base/records/identify.js';
import { isJsonObject, type JsonObject, type JsonValue } from '../../base/records/json.js';
import { type FileLink, isFileLink, mayBeMissing, type StoredFile } from '../../base/stored-file.js';
import { authFacts } from '../../net/auth/registry.js';
import { isSignOut } from '../../net/auth/sign-out.js';
import { FailureWithTasks, type ReadContext, type Source } from '../source.js';
import type { SiteOptions } from './schema.js';
import { type Counts, count, type SiteData } from './task.js';

/** No retry would get the file. */
class FileRefused extends Failure {
  constructor(
    readonly url: string,
    readonly reason: string,
    /** The site does not offer it, as opposed to a fault or a limit. */
    readonly isAbsent = false,
  ) {
    super('fatal', `The file ${url} cannot be downloaded: ${reason}.`);
  }
}

function namingFile(url: string, error: unknown): unknown {
  if (error instanceof Skipped)
    return new FileRefused(url, error.outcome === 'robots' ? 'robots.txt forbids it' : 'it is not there', true);
  // The engine treats a kind of `Failure`, such as a proxy's, in a way of its own.
  if (!(error instanceof Failure) || (error.kind !== 'fatal' && error.constructor !== Failure)) return error;
  if (error.kind === 'fatal') return new FileRefused(url, error.message.replace(/\.$/, ''));
  return new Failure(error.kind, `The file ${url} could not be downloaded: ${error.message}`, undefined, error.doubt);
}

/** Replaces the links in one task's records, and remembers what went amiss. */
function fileFiller({ auth }: SourceOptions, { download }: ReadContext) {
  const asked = new Map<string, Promise<StoredFile>>();
  const refused: FileRefused[] = [];
  const counts: Counts = {};

  async function fetchFile(url: string): Promise<StoredFile> {
    const { pathname, search } = new URL(url);
    if (authFacts(auth).hasSession && isSignOut(pathname + search))
      throw new FileRefused(url, 'it would end the session');
    return download(url).catch((error: unknown) => {
      throw namingFile(url, error);
    });
  }

  async function fileFor(link: FileLink): Promise<JsonValue> {
    const file = asked.get(link.url) ?? fetchFile(link.url);
    asked.set(link.url, file);
    return file.catch((error: unknown) => {
      if (!(error instanceof FileRefused && error.isAbsent && mayBeMissing(link))) throw error;
      count(counts, 'missingFiles');
      return null;
    });
  }

  async function filled(value: JsonValue): Promise<JsonValue> {
    if (isFileLink(value)) return fileFor(value);
    if (!Array.isArray(value) && !isJsonObject(value)) return value;
    const entries: [string, JsonValue][] = [];
    for (const [name, item] of Object.entries(value as JsonObject)) entries.push([name, await filled(item)]);
    return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  }

  /** Leaves out each record with a file that is refused, so that one broken image does not cost a whole list. */
  async function fill(records: SourceRecord[]): Promise<SourceRecord[]> {
    const whole: SourceRecord[] = [];
    for (const record of records) {
      try {
        whole.push({ ...record, value: (await filled(record.value)) as JsonObject });
      } catch (error) {
        if (!(error instanceof FileRefused)) throw error;
        refused.push(error);
      }
    }
    return whole;
  }

  return { fill, refused, counts };
}

export function withFiles(source: Source<SiteData>, config: SourceOptions & SiteOptions): Source<SiteData> {
  return {
    ...source,
    traits: { ...source.traits, maxFileBytes: config.maxFileSize },
    async read(task, response, walk, context) {
      const { fill, refused, counts } = fileFiller(config, context);
      let emitted = 0;
      const emit: ReadContext['emit'] = async (some, owner) => {
        const whole = await fill(some);
        emitted += whole.length;
        await context.emit(whole, owner);
      };
      const reading = await source.read(task, response, walk, { ...context, emit });
      // The page's links are followed whatever becomes of its files, or the pages behind it would be lost.
      const records = await fill(reading.records).catch((error: unknown) => {
        const isPlain = error instanceof Failure && error.constructor === Failure;
        throw isPlain ? new FailureWithTasks(error, reading.tasks) : error;
      });
      const [first] = refused;
      if (first && records.length + emitted === 0) throw new FailureWithTasks(first, reading.tasks);
      const doubt: Doubt | undefined = first && {
        kind: 'file-missing',
        facts: { url: task.url, file: first.url, reason: first.reason, records: refused.length },
      };
      return { ...reading, records, counts: { ...reading.counts, ...counts }, doubt: reading.doubt ?? doubt };
    },
  };
}
