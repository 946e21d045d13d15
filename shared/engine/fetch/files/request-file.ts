// Asks for one file through the `request` hook and the request stack, and refuses an answer that is not that file.
import { formatBytes } from '../../../base/display.js';
import { Failure, isGone, Skipped, statusFailure } from '../../../base/failures.js';
import { bodyChunks, type HttpResponse, type Send } from '../../../base/http.js';
import { StreamTooLarge } from '../../../net/wire/body-stream.js';
import { contentTypeOf } from '../../../net/wire/content-type.js';
import { urlExtension } from '../../../net/wire/named-extension.js';
import type { TaskSpec } from '../../../sources/source.js';
import type { SourceRuntime } from '../../context/source-runtime.js';
import { hookedRequest } from '../request-hook.js';

export interface FileSender {
  runtime: SourceRuntime;
  task: TaskSpec;
  send: Send;
}

const tooLarge = (maxBytes: number): Failure =>
  new Failure('fatal', `It is larger than \`maxFileSize\` (${formatBytes(maxBytes)})`);

function refuseOtherAnswers(url: string, response: HttpResponse, maxBytes: number): void {
  const { status, headers } = response;
  if (isGone(status)) throw new Skipped('notFound');
  if (status >= 300) throw statusFailure(response);
  if (status === 204 || status === 206) throw new Failure('server', `HTTP ${status} holds no whole file`);
  if (Number(headers['content-length']) > maxBytes) throw tooLarge(maxBytes);
  if (contentTypeOf(response).type === 'text/html' && !/^html?$/.test(urlExtension(url) ?? ''))
    throw new Failure('fatal', 'A web page answered in its place, as a sign-in or error page would');
}

/** Gives `read` a whole file, or a 304 if there are `validators`. The stream is closed when `read` ends. */
export async function requestFile<T>(
  { runtime, task, send }: FileSender,
  url: string,
  validators: Record<string, string> | undefined,
  read: (response: HttpResponse, chunks: AsyncGenerator<Buffer>) => Promise<T>,
): Promise<T> {
  const maxBytes = runtime.source.traits.maxFileBytes ?? runtime.options.maxBodySize;
  const own = { url, method: 'GET', headers: { accept: '*/*' } };
  const { request, withoutAdditions } = await hookedRequest(runtime.options, own, task.url);
  const open = new AbortController();
  try {
    const headers = { ...request.headers, ...validators };
    const response = withoutAdditions(await send({ ...request, headers, stream: { maxBytes, signal: open.signal } }));
    if (response.status !== 304 || !validators) refuseOtherAnswers(url, response, maxBytes);
    return await read(response, bodyChunks(response));
  } catch (error) {
    throw error instanceof StreamTooLarge ? tooLarge(maxBytes) : error;
  } finally {
    open.abort();
  }
}
