// A site's start pages. One with a `form` is posted, and is a page of its own for each form.
import type { HttpRequest } from '../../base/http.js';
import { FORM_TYPE, formBody } from '../rest/build-request.js';
import type { Start } from './schema.js';
import type { Scope } from './scope.js';
import type { SiteTask } from './task.js';

/** Parts a posted page's URL from its form, in the page's identity and so in its record's default key. */
const FORM_MARK = '#form:';

function postedTask(scope: Scope, url: string, form: string): SiteTask {
  const task = scope.task(new URL(url), 0, { kind: 'start', form });
  return { ...task, identity: task.identity + FORM_MARK + form };
}

export function startTask(scope: Scope, start: Start): SiteTask {
  return typeof start === 'string'
    ? scope.task(new URL(start), 0, { kind: 'start' })
    : postedTask(scope, start.url, formBody(start.form));
}

/** The identity of the page that answered at `url`. Many forms may redirect to one URL, so a posted page keeps its own. */
export function pageIdentity(scope: Scope, { url: asked, data }: SiteTask, url: URL): string {
  return data?.form === undefined ? scope.identity(url) : postedTask(scope, asked, data.form).identity;
}

export const urlOfPage = (identity: string): string => identity.split(FORM_MARK, 1)[0] as string;

/** A task that asks for the page with this identity again. */
export function taskOfPage(scope: Scope, identity: string): SiteTask {
  const [url = identity, form] = identity.split(FORM_MARK);
  return form === undefined ? scope.task(new URL(url), 0, { kind: 'added' }) : postedTask(scope, url, form);
}

export function withForm<Request extends HttpRequest>(request: Request, { data }: SiteTask): Request {
  if (data?.form === undefined) return request;
  return { ...request, method: 'POST', headers: { ...request.headers, 'content-type': FORM_TYPE }, body: data.form };
}
