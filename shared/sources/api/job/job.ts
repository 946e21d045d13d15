// A source whose request makes a job at the server, whose result is then downloaded. Each list is a chain of tasks:
//
//   create ──► poll ──► poll ──► … ──► download ──► its further pages or parts
//                ▲                        │
//                └──── link refused ──────┘
//
// A task is stored before the one that found it is done, so any worker, or a later run, goes on with the same job.
// Between two polls the next task only waits in the table. The download is read by the plain `api` source.

import { digest } from '../../../base/digest.js';
import { formatDuration } from '../../../base/display.js';
import { Failure, isGone } from '../../../base/failures.js';
import type { HttpRequest, HttpResponse } from '../../../base/http.js';
import type { JsonObject } from '../../../base/records/json.js';
import { harmlessHeaders } from '../../../net/wire/harmless-headers.js';
import { buildRequest } from '../../rest/build-request.js';
import { type Packed, pack, unpack } from '../../rest/packed.js';
import { fillUrl } from '../../rest/placeholders.js';
import { dataOf } from '../../rest/task-data.js';
import type { ReadContext, Reading, Source, SourceRequest, TaskSpec, Walk } from '../../source.js';
import { apiSource } from '../api.js';
import { combinationsOf, eachValues } from '../for-each.js';
import { type List, listId, listsOf, type PageData, type PageEvidence } from '../lists.js';
import { standingParams } from '../paging/create-paginator.js';
import type { ApiConfig } from '../schema.js';
import { lackingIn, trustedOrigins, urlsOf, valueReader } from './links.js';
import { type JobOptions, namedUrls, wholeUrlIn } from './schema.js';
import { type JobStatus, NEW_JOB, statusReader } from './status.js';

interface JobState {
  stage: 'poll' | 'download';
  /** What this stage asks for. It may be signed, so it is never a task's `url`. The archive's copy lacks it. */
  url?: string | undefined;
  /** When the job was made, in epoch milliseconds, and how many polls have been queued since. */
  since: number;
  polls: number;
  /** The latest value of each placeholder, less lists. */
  values?: Packed | undefined;
  /** What is polled if the download's link is refused. */
  pollUrl?: string | undefined;
  /** Which of the job's files is downloaded. */
  file?: number | undefined;
  /** The status with which the file's link was refused, if a new link has been asked for since its last good reading. */
  refused?: number | undefined;
}

/** A task with no `job` makes one. */
type JobData = PageData & { job?: JobState | undefined };
type JobReading = Reading<JobData, PageEvidence>;

const GET = { method: 'GET', params: {}, headers: {} };
/** How servers refuse a link that has expired. */
const STALE_LINK = [400, 401, 403, 404, 410];

export function jobSource(config: ApiConfig, job: JobOptions): Source<JobData, PageEvidence> {
  const { paginate } = config;
  // A finished job's result stands still, so its pages need no overlap and no second sweep.
  const paged = paginate && 'stable' in paginate ? { ...config, paginate: { ...paginate, stable: true } } : config;
  const [creating, lists] = [listsOf({ ...config, paginate: false }), listsOf(paged)];
  const downloads = apiSource(paged, { ...lists, request: pageRequest });
  // A value of `forEach` may be part of a host.
  const filledJobs = combinationsOf(config)
    .map(eachValues)
    .map((values) => ({ ...job, poll: fillUrl(job.poll, values), download: fillUrl(job.download, values) }));
  const origins = [...new Set([...downloads.traits.origins, ...filledJobs.flatMap(trustedOrigins)])];
  const readStatus = statusReader(config, job);
  const valuesIn = valueReader(job);

  const createRequest = ({ list }: PageData): HttpRequest => creating.request({ list, step: 0 });

  /** A GET with the headers of `request`, or with only the harmless ones if it leaves the config's origins. */
  function get(url: string, data: PageData): HttpRequest {
    const { headers: all, url: home } = createRequest(data);
    const headers = Object.fromEntries(Object.entries(all).filter(([name]) => !/^(content-|idempotency)/.test(name)));
    const isOwn = origins.includes(new URL(url).origin);
    const sent = isOwn ? headers : harmlessHeaders(headers);
    return { url, method: 'GET', headers: sent, home: { origin: new URL(home).origin, headers } };
  }

  function pageRequest(data: JobData): HttpRequest {
    if (data.job?.url === undefined) return createRequest(data);
    const page = lists.paginator.ask(data.state ?? lists.paginator.first);
    const params = [...standingParams(paginate, data.state === undefined), ...page.params];
    return get(buildRequest({ ...GET, url: data.job.url }, params, page.link).url, data);
  }

  function request(task: TaskSpec<JobData>, walk: Walk): SourceRequest {
    const data = dataOf(task);
    if (data.job?.stage === 'download') return { ...downloads.request(task, walk), shownAs: task.url };
    if (data.job?.url !== undefined) return { ...get(data.job.url, data), shownAs: task.url };
    // If the reply is lost, the request is sent again. A server that knows this header then makes no second job.
    const key = digest(JSON.stringify([config.name, walk.startedAt, walk.number, task.identity]));
    const create = createRequest(data);
    return { ...create, headers: { 'idempotency-key': key, ...create.headers } };
  }

  /** `place` tells apart the tasks of one file. Every task bears the URL that made its job. */
  function taskOf(data: PageData, state: JobState, place = ''): TaskSpec<JobData> {
    const identity = digest(
      JSON.stringify([listId(data.list), data.step, state.stage, state.polls, state.file, place]),
    );
    return { identity, url: createRequest(data).url, depth: 0, data: { ...data, job: state } };
  }

  /** Fills `{parent.id}` and `{each.region}` as they are filled in the request. */
  function withListValues(url: string, list: List): string {
    if (wholeUrlIn(url) !== undefined) return url;
    const plain = listsOf({ ...config, request: { ...GET, url }, paginate: false, incremental: undefined });
    return plain.request({ list, step: 0 }).url;
  }

  function urlsFor(
    key: 'poll' | 'download',
    data: PageData,
    values: JsonObject,
    base: string,
    quote: string,
  ): string[] {
    const lacking = lackingIn(job[key], values);
    if (lacking === undefined) return urlsOf(withListValues(job[key], data.list), values, base, config.auth);
    throw new Failure(
      'fatal',
      `No reply of the job has a value for {${lacking}} in \`job.${key}\`. The last: ${quote}`,
    );
  }

  function nextPoll(data: JobData, state: JobState, { quote, waitMs = 0 }: JobStatus, at: number): JobReading {
    if (state.refused !== undefined) throw refusedLink(state.refused);
    const left = state.since + job.timeout - at;
    if (left <= 0) {
      const limit = `\`job.timeout\` (${formatDuration(job.timeout)})`;
      const advice = `\`weir retry ${config.name}\` polls it once more. ${NEW_JOB}`;
      throw new Failure('fatal', `The job was not done within ${limit}. Its last reply: ${quote} ${advice}`);
    }
    const delayMs = Math.min(left, Math.max(job.every, waitMs));
    const task = taskOf(data, { ...state, stage: 'poll', url: state.pollUrl, polls: state.polls + 1 });
    return { records: [], tasks: [{ ...task, delayMs }], preparing: true };
  }

  async function afterStatus(data: JobData, response: HttpResponse, at: number): Promise<JobReading> {
    const before = data.job;
    const status = await readStatus(response, before !== undefined);
    const values = { ...(unpack(before?.values ?? {}) as JsonObject), ...valuesIn(status.body, response) };
    const urls = (key: 'poll' | 'download'): string[] =>
      urlsFor(key, data, values, before?.url ?? response.url, status.quote);
    const isReady = status.state !== 'running' && (before !== undefined || !lackingIn(job.download, values));
    const state: JobState = {
      ...(before ?? { stage: 'poll', since: at, polls: 0 }),
      values: pack(Object.fromEntries(Object.entries(values).filter(([, value]) => !Array.isArray(value)))),
      // A job that is done at once may give nothing to poll.
      pollUrl: isReady && lackingIn(job.poll, values) ? undefined : urls('poll')[0],
    };
    const counts = { [before ? 'polls' : 'jobs']: 1 };
    if (!isReady) return { ...nextPoll(data, state, status, at), counts };

    const links = status.state === 'empty' ? [] : urls('download');
    const tasks = links
      .map((url, file) => taskOf(data, { ...state, stage: 'download', url, file }))
      .filter((_, file) => file === (state.file ?? file));
    if (state.refused !== undefined && tasks.length === 0) throw refusedLink(state.refused);
    const ended = { id: listId(data.list), end: { list: data.list, step: data.step } };
    return { records: [], tasks, counts, preparing: true, evidence: tasks.length === 0 ? ended : undefined };
  }

  async function afterDownload(
    task: TaskSpec<JobData>,
    state: JobState,
    response: HttpResponse,
    walk: Walk,
    context: ReadContext,
  ): Promise<JobReading> {
    const data = dataOf(task);
    const { status } = response;
    if (status === 202) throw new Failure('server', "The job's download is not ready (HTTP 202). Check `job.done`.");
    // Past the first page, the paginator knows what a 400 or a 404 means.
    if (STALE_LINK.includes(status) && (data.state === undefined || status === 403 || status === 410)) {
      if (state.refused !== undefined || state.pollUrl === undefined) throw refusedLink(status);
      const poll: JobState = { ...state, stage: 'poll', url: state.pollUrl, polls: state.polls + 1, refused: status };
      return { records: [], tasks: [taskOf(data, poll, task.identity)], preparing: true };
    }
    // A relative next link is resolved against the download's real address.
    const url = state.url === undefined ? response.url : pageRequest(data).url;
    const reading = await downloads.read(task, { ...response, url }, walk, context);
    const tasks = reading.tasks.map((next) =>
      // A narrower window of `incremental` is another list, which needs a job of its own.
      listId(dataOf(next).list) === listId(data.list)
        ? taskOf(dataOf(next), { ...state, refused: undefined }, next.identity)
        : next,
    );
    return { ...reading, tasks };
  }

  return {
    ...downloads,
    traits: {
      ...downloads.traits,
      origins,
      hostnames: [
        ...(downloads.traits.hostnames ?? []),
        ...filledJobs.flatMap(namedUrls).map((url) => new URL(url).hostname),
      ],
      asks: { ...downloads.traits.asks, fixed: [downloads.traits.asks?.fixed, job.download] },
      hasSideEffects: true,
    },
    request,
    read(task, response, walk, context) {
      const data = dataOf(task);
      if (data.job?.stage === 'download') return afterDownload(task, data.job, response, walk, context);
      const parentIsGone = data.job === undefined && data.list.parent !== undefined && isGone(response.status);
      return parentIsGone ? downloads.read(task, response, walk, context) : afterStatus(data, response, context.at);
    },
    toArchive(task) {
      const { job: state, ...data } = dataOf(task);
      if (state?.stage !== 'download') return undefined;
      return { ...task, data: { ...data, job: { stage: 'download', since: state.since, polls: state.polls } } };
    },
  };
}

function refusedLink(status: number): Failure {
  const causes = 'Its result has expired, `job.download` is wrong, or its host wants credentials that it is not sent.';
  return new Failure('fatal', `The job's download answered HTTP ${status}. ${causes} ${NEW_JOB}`);
}
