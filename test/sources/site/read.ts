import type { HttpResponse } from '../../../shared/base/http.js';
import { resolveConfig } from '../../../shared/config/config.js';
import { siteSource } from '../../../shared/sources/site/site.js';
import type { SiteTask } from '../../../shared/sources/site/task.js';

export const SITE = 'https://shop.example';

const WALK = { number: 1, startedAt: 0, mode: 'full', errorRate: 0 } as const;

export async function siteConfig(options: object = {}) {
  const raw = { name: 'test', sources: { s: { type: 'site', start: [`${SITE}/`], ...options } } };
  return (await resolveConfig(raw, { file: 'weir.config.ts', lookup: async () => undefined })).sources.s;
}

/** A site source that is handed responses, with no server. A task given as a path is a link one step from the start. */
export async function site(options: object = {}) {
  const source = siteSource(await siteConfig(options));
  function read(given: string | SiteTask, body: string | Buffer, response: Partial<HttpResponse> = {}) {
    const task = typeof given === 'string' ? { identity: SITE + given, url: SITE + given, depth: 1 } : given;
    const headers = { 'content-type': 'text/html', ...response.headers };
    return source.read(
      task,
      { url: task.url, status: 200, body: Buffer.from(body), ...response, headers },
      WALK,
      {} as never,
    );
  }
  return { source, read, opening: [...(source.open(WALK, undefined as never) as Iterable<SiteTask>)] };
}

/** The values of the records on one page. */
export async function valuesOf(options: object, html: string) {
  return (await (await site(options)).read('/dir/page', html)).records.map((record) => record.value);
}

export const pathsOf = ({ tasks }: { tasks: SiteTask[] }) => tasks.map((task) => task.url.replace(SITE, ''));
