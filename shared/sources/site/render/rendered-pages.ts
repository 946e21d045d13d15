// Reads a site's pages with `render`: decides which need a browser, and gives `pages.ts` what the browser made of them.
import { Failure } from '../../../base/failures.js';
import type { HttpResponse } from '../../../base/http.js';
import type { SourceOptions } from '../../../base/options/source-options.js';
import { type FailedRequest, reportIn } from '../../../base/rendering.js';
import type { PageContent } from '../../../formats/html/page.js';
import { contentTypeOf, isHtml } from '../../../net/wire/content-type.js';
import { FailureWithTasks, type ReadContext, type Reading, type Walk } from '../../source.js';
import { wallFailure } from '../../wall-failure.js';
import type { Pages } from '../pages.js';
import type { SiteOptions } from '../schema.js';
import type { Scope } from '../scope.js';
import type { SiteData, SiteTask } from '../task.js';
import { isBlank, isShell } from '../walls/shell.js';
import { challenge } from '../walls/walls.js';
import { describeFailed, refuseLoss, refuseUnfinished } from './failed-requests.js';
import { routeOf } from './route.js';
import type { RenderOptions } from './schema.js';

export type ReadPage = (
  task: SiteTask,
  response: HttpResponse,
  walk: Walk,
  context: ReadContext,
) => Promise<Reading<SiteData>>;

const isEmptyExtraction = (error: unknown): error is Failure =>
  error instanceof Failure && error.kind === 'empty' && error.doubt === undefined;

const hasEmptyRule = ({ extractions }: PageContent): boolean =>
  extractions.some(({ records, missing }) => records.length === 0 || missing.length > 0);

/** Whether a page has scripts and menus but no text of its own, and none of the user's rules says what to expect. */
const hasOnlyMenus = ({ outline, extractions }: PageContent): boolean =>
  outline.sparse !== undefined && isBlank(outline.text) && extractions.every(({ rule }) => rule === 'default');

export function renderedPages(
  config: SourceOptions & SiteOptions,
  { mode, ...steps }: RenderOptions,
  scope: Scope,
  { peek }: Pick<Pages, 'peek'>,
  read: ReadPage,
): ReadPage {
  /** Errors, challenges, files and other sites' pages are read as they were served. */
  function mayRender({ url, data }: SiteTask, response: HttpResponse): boolean {
    const { status, body } = response;
    if (status >= 300 || status === 204 || status === 206 || !isHtml(contentTypeOf(response), body)) return false;
    if (config.blocked && challenge({ asked: new URL(url), head: response })) return false;
    const hasMoved = !config.hooks.request && response.url !== url.split('#')[0];
    return !hasMoved || data?.kind !== undefined || scope.includes(new URL(response.url), data?.origin);
  }

  /** Adds to the failure of a rendered page what the browser knows of its cause. */
  function explained(error: unknown, task: SiteTask, [first]: FailedRequest[]): unknown {
    if (error instanceof Failure && error.doubt?.kind === 'shell') {
      const facts = { url: task.url, isStart: task.data?.kind === 'start', cause: first && describeFailed(first) };
      return wallFailure({ kind: 'still-a-shell', facts }, config.name);
    }
    if (!first || !isEmptyExtraction(error)) return error;
    const lead = `The page was rendered, and ${describeFailed(first)}. `;
    const failure = new Failure('empty', lead + error.message, (mask) => mask(lead) + error.masked(mask));
    return error instanceof FailureWithTasks ? new FailureWithTasks(failure, error.tasks) : failure;
  }

  const readRendered: ReadPage = async (task, document, walk, context) => {
    const url = document.url + routeOf(new URL(task.url));
    const response = await context.fetch({ method: 'RENDER', url, headers: {}, render: { ...steps, document } });
    const report = reportIn(response);
    const { failed } = report;
    if (response.status < 300) refuseUnfinished(report, steps.waitFor);
    const content = failed.length > 0 ? await peek(task, response) : undefined;
    const reading = await read(task, response, walk, context).catch((error: unknown) => {
      throw explained(error, task, failed);
    });
    const { summary, counts } = reading;
    if (content && summary && !walk.accepts) refuseLoss(failed, content, summary, context.last);
    return {
      ...reading,
      counts: { ...counts, rendered: 1, ...(content && { failedRequests: failed.length }) },
      summary: summary && content ? { ...summary, failed: failed.length } : summary,
    };
  };

  return async (task, response, walk, context) => {
    if (!mayRender(task, response)) return read(task, response, walk, context);
    const render = (): ReturnType<ReadPage> => readRendered(task, response, walk, context);
    // The server never sees a route, so what it serves is not that page.
    if (mode === 'always' || routeOf(new URL(task.url))) return render();
    const content = await peek(task, response);
    if (isShell(content.outline) || (!config.hooks.parse && (hasEmptyRule(content) || hasOnlyMenus(content))))
      return render();
    // Only reading the page shows whether the `parse` hook leaves it to the rules.
    return read(task, response, walk, context).catch((error: unknown) => {
      if (isEmptyExtraction(error)) return render();
      throw error;
    });
  };
}
