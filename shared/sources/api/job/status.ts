// Reads the reply to the request that made a job, or to a poll.
import { excerpt } from '../../../base/excerpt.js';
import { Failure, isGone } from '../../../base/failures.js';
import type { HttpResponse } from '../../../base/http.js';
import type { JsonValue } from '../../../base/records/json.js';
import { readDocument } from '../../../formats/data/document.js';
import { askedWait } from '../../../net/layers/throttling.js';
import { replyReader, seenIn } from '../../rest/read-reply.js';
import { ruleMatcher, type Seen } from '../../rest/rules.js';
import type { ApiConfig } from '../schema.js';
import { withoutLinks } from './links.js';
import type { JobOptions } from './schema.js';

export const NEW_JOB = 'The next run makes a new job.';

export interface JobStatus {
  /** `empty` is a job that is done, and that a `responses` rule says has no records. */
  state: 'running' | 'done' | 'empty';
  body: JsonValue;
  /** The start of the reply, fit for a message. */
  quote: string;
  /** How long the server asks to be left alone. */
  waitMs: number | undefined;
}

type ReadStatus = (response: HttpResponse, isPoll: boolean) => Promise<JobStatus>;

const XML_START = /^\s*<(?!!doctype html|html)/i;

/** A job's replies may be XML, whatever the format of its download. */
async function xmlIn(response: HttpResponse, { body, text }: Seen): Promise<JsonValue | undefined> {
  if (body !== undefined || !XML_START.test(text)) return undefined;
  try {
    return await readDocument(response, { format: 'xml' });
  } catch (error) {
    // It is then judged as any other text is.
    if (error instanceof Failure) return undefined;
    throw error;
  }
}

/** Throws a `Failure` if the job has failed or is gone. */
export function statusReader(config: ApiConfig, job: JobOptions): ReadStatus {
  // The `parse` hook and `encoding` are for the download.
  const options = { ...config, hooks: {}, encoding: undefined };
  const matchFailed = ruleMatcher(job.failed);
  const matchDone = ruleMatcher(job.done);
  // The 200 that makes a job does not mean what a poll's 200 does.
  const matchDoneAtOnce = ruleMatcher(job.done.filter(({ path, contains }) => (path ?? contains) !== undefined));
  const needsJson = job.done.some(({ path }) => path !== undefined);

  async function read(response: HttpResponse, isPoll: boolean): Promise<JobStatus> {
    const plain = seenIn(response, options);
    const xml = await xmlIn(response, plain);
    const seen = { ...plain, body: xml ?? plain.body };
    const readReply = replyReader(xml === undefined ? options : { ...options, hooks: { parse: () => xml } });
    const { status, text, body = null } = seen;
    const quote = excerpt(withoutLinks(text));
    if (matchFailed(seen)) throw new Failure('fatal', `The job failed. Its reply says: ${quote} ${NEW_JOB}`);

    const isOk = status >= 200 && status < 300;
    const mayBeText = isOk && seen.body === undefined && (!needsJson || text.trim() === '');
    const reply = mayBeText ? undefined : await readReply(response, response.url);
    // A rule that means `end` is meant for a list, and must not make a job that is gone look like an empty one.
    if (!isOk || reply?.kind === 'refusal') {
      if (isPoll && (isGone(status) || (reply?.kind === 'refusal' && reply.expired))) {
        throw new Failure(
          'fatal',
          `The job has expired, or \`job.poll\` is wrong: HTTP ${status}: ${quote} ${NEW_JOB}`,
        );
      }
      const { kind, message } = reply?.kind === 'refusal' ? reply.failure : new Failure('fatal', `HTTP ${status}`);
      throw new Failure(kind, `${isPoll ? 'A poll of the job failed' : 'The job was not made'}: ${message}`);
    }
    const isDone = (isPoll ? matchDone : matchDoneAtOnce)(seen) !== undefined;
    const isEmpty = reply?.ended === true && status !== 204;
    return {
      state: isDone ? (isEmpty ? 'empty' : 'done') : 'running',
      body,
      quote,
      waitMs: askedWait(response),
    };
  }

  return (response, isPoll) =>
    read(response, isPoll).catch((error: unknown) => {
      // Any message may quote the reply, and with it a signed link.
      throw error instanceof Failure ? new Failure(error.kind, withoutLinks(error.message)) : error;
    });
}
