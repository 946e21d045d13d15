import * as z from 'zod';
import { messageOf } from '../../../base/errors.js';
import { isHttpUrl, oneOrMore, positiveDuration, requestUrl } from '../../../base/options/values.js';
import { compilePath } from '../../../base/records/path.js';
import { placeholdersIn, placeholdersInJson } from '../../rest/placeholders.js';
import { complain, type RequestOptions, responseTest } from '../../rest/schema.js';

/** `{job.id}`, or `{+job.url}` for a value that is not escaped. */
export const JOB_PLACEHOLDER = /\{(\+?)(job[.[][^{}]*)\}/g;

export const jobPlaceholdersIn = (template: string): string[] =>
  [...template.matchAll(JOB_PLACEHOLDER)].map(([, , name = '']) => name);

/** The placeholder's name, if the template leaves the whole URL to the reply. */
export const wholeUrlIn = (template: string): string | undefined => /^\{\+(job[.[][^{}]*)\}$/.exec(template)?.[1];

function faultOf(template: string): string | undefined {
  try {
    for (const name of jobPlaceholdersIn(template)) compilePath(name.includes('*') ? `$.${name}` : name);
  } catch (error) {
    return messageOf(error);
  }
  if (wholeUrlIn(template) !== undefined) return undefined;
  if (/^\{job[^{}]*\}$/.test(template)) return `write {+${template.slice(1)}, since a whole URL must not be escaped`;
  if (/^\w+:\/\/[^/?]*\{(?!\+?each\.)/.test(template))
    return 'a reply may give the whole URL, as in {+job.url}, but not its host alone';
  if (!isHttpUrl(template)) return 'expected a URL such as https://api.example/exports/{job.id}, or {+job.url}';
  return requestUrl.safeParse(template).error?.issues[0]?.message;
}

const urlTemplate = z
  .string()
  .describe('a URL with placeholders such as {job.id}, or {+job.url}')
  .superRefine((template, context) => {
    const message = faultOf(template);
    if (message) context.addIssue({ code: 'custom', message });
  });

export const job = z.strictObject({
  poll: urlTemplate,
  every: positiveDuration.prefault('10s'),
  done: oneOrMore(responseTest).refine((tests) => tests.length > 0, 'give at least one test'),
  failed: oneOrMore(responseTest).default([]),
  download: urlTemplate,
  timeout: positiveDuration.prefault('6h'),
});

export type JobOptions = z.output<typeof job>;

interface AroundJob {
  job?: JobOptions | undefined;
  request: RequestOptions;
  paginate?: false | { in: string } | undefined;
}

export function checkJob({ job, request, paginate }: AroundJob, context: z.RefinementCtx): void {
  if (job === undefined) return;
  if (paginate && paginate.in !== 'query') {
    complain(context, 'paginate.in', 'with `job`, the download is paged, and a GET has no body');
  }
  if (jobPlaceholdersIn(job.poll).some((name) => name.includes('*'))) {
    complain(context, 'job.poll', 'a job has one URL to poll, so its paths take no *');
  }
  const known = placeholdersIn(request);
  for (const key of ['poll', 'download'] as const) {
    const unknown = placeholdersInJson(job[key]).find((name) => !known.includes(name));
    if (unknown !== undefined) complain(context, `job.${key}`, `{${unknown}} must be in \`request\` too`);
  }
}

/** The URLs whose origins the config spells out. */
export function namedUrls({ poll, download }: JobOptions): string[] {
  return [poll, download].filter((template) => wholeUrlIn(template) === undefined);
}
