// From a job's replies to the URLs that are polled and downloaded.
import { Failure } from '../../../base/failures.js';
import type { HttpResponse } from '../../../base/http.js';
import type { Auth } from '../../../base/options/source-options.js';
import { isJsonObject, type JsonObject, type JsonValue } from '../../../base/records/json.js';
import { compilePath } from '../../../base/records/path.js';
import { forUrl } from '../../rest/escapes.js';
import { resolveLink } from '../paging/link.js';
import { JOB_PLACEHOLDER, type JobOptions, jobPlaceholdersIn, namedUrls, wholeUrlIn } from './schema.js';

const HEADER = /^job\.headers\.([\w-]+)$/;

const lengthOf = (value: JsonValue | undefined): number => (Array.isArray(value) ? value.length : 0);

/** The values that one reply has for the placeholders of `poll` and `download`, by their names. */
export function valueReader({ poll, download }: JobOptions): (body: JsonValue, response: HttpResponse) => JsonObject {
  const paths = jobPlaceholdersIn(poll + download).map((name) => ({
    name,
    path: compilePath(name.includes('*') ? `$.${name}` : name),
    items: name.includes('*') ? compilePath(`$.${name.replace(/(?<=\*\]?)[^*\]][^*]*$/, '')}`) : undefined,
    header: HEADER.exec(name)?.[1]?.toLowerCase(),
  }));
  return (body, { headers }) => {
    const values = paths.map(({ name, path, items, header }): [string, JsonValue] => {
      const value = path.select({ job: body }) ?? (header && headers[header]) ?? null;
      // A file with no link must not be passed over, and a misspelt field must not make the job look empty.
      const lacksSome = items && lengthOf(value) < lengthOf(items.select({ job: body }));
      return [name, lacksSome ? null : value];
    });
    return Object.fromEntries(values.filter(([, value]) => value !== null && value !== ''));
  };
}

/** The first placeholder of the template that has no value. */
export function lackingIn(template: string, values: JsonObject): string | undefined {
  return jobPlaceholdersIn(template).find((name) => values[name] === undefined);
}

/**
 * The URLs that a template stands for: one, or one for each item if a placeholder's value is a list. A relative URL in
 * a reply is resolved against `base`.
 */
export function urlsOf(template: string, values: JsonObject, base: string, auth: Auth | undefined): string[] {
  const lists = jobPlaceholdersIn(template).flatMap((name) => {
    const value = values[name];
    return Array.isArray(value) ? [value.length] : [];
  });
  const whole = wholeUrlIn(template);
  return Array.from({ length: lists.length > 0 ? Math.max(...lists) : 1 }, (_, index) => {
    const textFor = (name: string): JsonValue => {
      const given = values[name];
      const value = (Array.isArray(given) ? given[index] : given) ?? '';
      if (value !== '' && !Array.isArray(value) && !isJsonObject(value)) return value;
      throw new Failure('fatal', `{${name}} is no text or number in the job's reply, so it cannot be part of a URL.`);
    };
    if (whole !== undefined) return resolveLink(String(textFor(whole)), base, auth) as string;
    return template.replace(JOB_PLACEHOLDER, (found, plus: string, name: string, at: number) => {
      const [before, after] = [template.slice(0, at), template.slice(at + found.length)];
      return forUrl(textFor(name), { name, isRaw: plus !== '', before, after });
    });
  });
}

/**
 * The origins, beside the request's, that get the source's credentials. A download whose query may come from the reply
 * is taken to be signed. Its host needs no credential, and S3 would refuse a second one.
 */
export function trustedOrigins(job: JobOptions): string[] {
  const mayBeSigned = (template: string): boolean => template !== job.poll && /\{\+job|\?.*\{job/.test(template);
  return namedUrls(job)
    .filter((template) => !mayBeSigned(template))
    .map((template) => new URL(template).origin);
}

/** Cuts each URL in a text back to its origin, and drops each query, since either part may hold a signature. */
export function withoutLinks(text: string): string {
  return text
    .replace(/(https?:\\?\/\\?\/[^\s"'<>/\\?]*)[^\s"'<>]*/gi, '$1/…')
    .replace(/\?[^\s"'<>?=]*=[^\s"'<>]*/g, '?…');
}
