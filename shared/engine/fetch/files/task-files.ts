// The files of one try at a task: stored in a run, only measured in a preview, and looked up in a replay.
import { Failure, isGone, Skipped } from '../../../base/failures.js';
import type { HttpRequest, HttpResponse } from '../../../base/http.js';
import type { StoredFile } from '../../../base/stored-file.js';
import { contentTypeOf } from '../../../net/wire/content-type.js';
import { namedExtension } from '../../../net/wire/named-extension.js';
import type { Recording } from '../../../output/archive/recorder.js';
import { filePath, measure, pathFor, saveDownload, type UrlRow } from '../../../output/files/contents.js';
import { extensionFor } from '../../../output/files/extension.js';
import type { Walk } from '../../../sources/source.js';
import { changeRow, readRow } from '../../../store/change-row.js';
import { fileUrlKey } from '../../../store/layout.js';
import type { Store } from '../../../store/ports/store.js';
import { lastModifiedOf, validator, validatorsOf } from '../page-cache.js';
import type { TaskFiles } from '../step.js';
import { publishFiles } from './publish.js';
import { type FileSender, requestFile } from './request-file.js';

/** As long as a site's tasks are kept after they were last seen. */
const URL_ROW_LIFE_MS = 90 * 86_400_000;
/** The archive keeps a file's description in this header, and not its content, which is in `files/`. */
const DESCRIPTION = 'weir-stored-file';

/** Names a download in the archive. No other further request has this header line for a body. */
const archivedAs = (url: string): HttpRequest => ({ url, method: 'GET', headers: {}, body: DESCRIPTION });

const extensionOf = (response: HttpResponse): string =>
  extensionFor(contentTypeOf(response).type, namedExtension(response));

const typeOf = (response: HttpResponse): string | null => contentTypeOf(response).type?.slice(0, 255) ?? null;

export function previewFiles(sender: FileSender): TaskFiles {
  return {
    download: (url) =>
      requestFile(sender, url, undefined, async (response, chunks) => {
        const { sha256, bytes } = await measure(chunks);
        const path = filePath(sender.runtime.name, sha256, extensionOf(response));
        return { url, path, bytes, sha256, contentType: typeOf(response) };
      }),
    publish: async () => {},
  };
}

export interface RunFilesInput extends FileSender {
  store: Store;
  run: string;
  walk: Walk;
  recording: Recording | undefined;
}

export function runFiles(input: RunFilesInput): TaskFiles {
  const { store, run, walk, recording } = input;
  const source = input.runtime.name;
  const files = new Map<string, StoredFile>();
  const refilled = new Set<string>();

  async function fetchFile(url: string, known: UrlRow | undefined): Promise<UrlRow> {
    const askedAt = store.clock.now();
    const row = await requestFile(input, url, validatorsOf(known), async (response, chunks): Promise<UrlRow> => {
      if (known && response.status === 304) return { ...known, walk: walk.startedAt };
      const content = await saveDownload(store, source, chunks, known?.sha256);
      // Behind a redirect, a validator would be sent to another URL than the one that gave it.
      const isDirect = response.url === url;
      return {
        ...content,
        path: await pathFor(store, source, content.sha256, extensionOf(response)),
        contentType: typeOf(response),
        walk: walk.startedAt,
        etag: isDirect ? validator(response.headers.etag) : undefined,
        lastModified: isDirect ? lastModifiedOf(response, askedAt) : undefined,
      };
    });
    await changeRow(store, fileUrlKey(source, url), () => row, askedAt + URL_ROW_LIFE_MS);
    return row;
  }

  function archive(url: string, status: number, headers: HttpResponse['headers']): void {
    const response = { url, status, headers, body: Buffer.alloc(0) };
    recording?.further(archivedAs(url), { response, at: store.clock.now(), truncated: true });
  }

  async function refill({ url, sha256 }: StoredFile): Promise<void> {
    const isFirst = !refilled.has(sha256);
    refilled.add(sha256);
    const changed = new Failure('network', `The file ${url} changed while its record was being stored.`);
    const row = isFirst
      ? await fetchFile(url, undefined).catch((error: unknown) => {
          throw error instanceof Skipped ? changed : error;
        })
      : undefined;
    if (row?.sha256 !== sha256) throw changed;
  }

  return {
    async download(url) {
      const known = (await readRow<UrlRow>(store, fileUrlKey(source, url)))?.value;
      const { path, bytes, sha256, contentType } =
        known?.walk === walk.startedAt
          ? known
          : await fetchFile(url, walk.rereads ? undefined : known).catch((error: unknown) => {
              if (error instanceof Skipped) archive(url, error.outcome === 'notFound' ? 404 : 403, {});
              throw error;
            });
      const file = { url, path, bytes, sha256, contentType };
      files.set(sha256, file);
      archive(url, 200, { [DESCRIPTION]: JSON.stringify({ path, bytes, sha256, contentType }) });
      return file;
    },
    publish: (entries) => publishFiles({ store, source, files, run, mends: Boolean(walk.rereads), refill }, entries),
  };
}

export function replayFiles(
  { store, source, run }: { store: Store; source: string; run: string },
  fromArchive: (request: HttpRequest) => Promise<HttpResponse>,
): TaskFiles {
  const files = new Map<string, StoredFile>();
  const refill = async ({ path }: StoredFile): Promise<void> => {
    throw new Failure('fatal', `The file ${path} is no longer stored. A run with --full downloads it.`);
  };
  return {
    async download(url) {
      const { status, headers } = await fromArchive(archivedAs(url)).catch((error: unknown) => {
        // A fatal failure would leave out only this file's record, which the replay could then take for deleted.
        throw error instanceof Failure ? new Failure('empty', error.message) : error;
      });
      const description = headers[DESCRIPTION];
      if (description === undefined) throw new Skipped(isGone(status) ? 'notFound' : 'robots');
      const file: StoredFile = { url, ...JSON.parse(description) };
      files.set(file.sha256, file);
      return file;
    },
    publish: (entries) => publishFiles({ store, source, files, run, mends: false, refill }, entries),
  };
}
