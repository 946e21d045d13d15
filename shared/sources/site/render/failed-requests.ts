// Judges a rendered page some of whose requests failed. Such a page may look whole, with its menus and a notice in
// place of its data, and reading it would overwrite or delete good records.
//
// Nearly every page has a request that fails harmlessly: a tracker that robots.txt forbids, or a 401 that says nobody
// is signed in. So only a fault of the page's own servers fails it outright. Any other does so if the page came out
// nearly empty, or if more requests failed than last time and the page lost something.
import { Failure } from '../../../base/failures.js';
import type { FailedRequest, RenderReport } from '../../../base/rendering.js';
import type { PageContent } from '../../../formats/html/page.js';
import type { LastReading } from '../../source.js';
import { decodeMark, isShorter } from '../../text-mark.js';
import { rulesFoundData } from '../walls/compare.js';

/** With less text than this outside its links, and few links, a page may be no more than an error notice. */
const LEAST_PROSE = 120;
const LEAST_LINKED_TEXT = 40;

export const describeFailed = ({ url, reason }: FailedRequest): string => `its request for ${url} failed (${reason})`;

function failure(kind: 'server' | 'empty', what: string, request: FailedRequest): Failure {
  const remedy = 'If the page does not need that request, add a part of its URL to `render.block`.';
  return new Failure(kind, `${what}: ${describeFailed(request)}. ${remedy}`);
}

/** Throws for what the report alone shows. */
export function refuseUnfinished({ failed, waitedInVain }: RenderReport, waitFor: string | undefined): void {
  const fault = failed.find(({ isOwn, isTransient }) => isOwn && isTransient);
  if (fault) throw failure('server', 'The page did not load whole', fault);
  if (!waitedInVain) return;
  const cause = failed[0] ? `, and ${describeFailed(failed[0])}` : '. It must match on every page that is rendered';
  throw new Failure('empty', `Nothing on the page came to match \`render.waitFor\`, ${waitFor}${cause}.`);
}

function isNearlyEmpty({ outline, extractions }: PageContent, now: LastReading): boolean {
  if (extractions.some(({ rule }) => rule !== 'default'))
    return now.records === 0 || !rulesFoundData(extractions, outline.title);
  return outline.proseLength < LEAST_PROSE && outline.text.length - outline.proseLength < LEAST_LINKED_TEXT;
}

function lostSomething(last: LastReading, now: LastReading, isOwn: boolean): boolean {
  const [before, after] = [decodeMark(last.text), decodeMark(now.text)];
  if (now.records < last.records || now.links < last.links) return true;
  return (
    before !== undefined && after !== undefined && (isOwn ? before.digest !== after.digest : isShorter(before, after))
  );
}

/** Throws if the failed requests seem to have cost the page its content. */
export function refuseLoss(
  failed: FailedRequest[],
  content: PageContent,
  now: LastReading,
  last: LastReading | undefined,
): void {
  const [first] = failed;
  if (first === undefined) return;
  const isAsBefore = last?.failed === failed.length && !lostSomething(last, now, false);
  if (!isAsBefore && isNearlyEmpty(content, now)) throw failure('empty', 'The page is nearly empty', first);
  if (last && failed.length > (last.failed ?? 0) && lostSomething(last, now, first.isOwn))
    throw failure('empty', 'The page differs from its last reading', first);
}
