// Trying a source's rules on live pages, without storing anything.
import { UsageError, WeirError } from '../../base/errors.js';
import { isHttpUrl } from '../../base/options/values.js';
import { authFacts } from '../../net/auth/registry.js';
import { lastTotals } from '../../output/shard-index.js';
import type { Store } from '../../store/ports/store.js';
import { localSource } from '../workspace/local-source.js';
import type { Workspace } from '../workspace/workspace.js';
import { diffPages, type PageDiff } from './diff.js';
import { type PagePreview, showNamedPage, showPage } from './show-page.js';
import { type Visitor, visit } from './visit.js';
import { openingTasks, withVisitor } from './visitor.js';

const DEFAULT_SAMPLE = 10;

export interface PreviewTarget {
  source: string;
  /** By default, the source's first request. */
  url?: string | undefined;
}

async function previewing<T>(
  workspace: Workspace,
  { source, url }: PreviewTarget,
  use: (visitor: Visitor, stored: Store | undefined) => Promise<T>,
): Promise<T> {
  if (url !== undefined && !isHttpUrl(url))
    throw new UsageError(`Expected a URL that starts with http:// or https://, not "${url}".`);
  const { config, runtime } = await localSource(workspace, source);
  const { needsStore } = authFacts(runtime.options.auth);
  const stored = await (needsStore ? workspace.store() : workspace.existingStore());
  return withVisitor({ config, runtime, stored }, (visitor) => {
    if (url !== undefined) visitor.engine.network.trust(runtime, new URL(url).hostname);
    return use(visitor, stored);
  });
}

/** Fetches one page, and gives its records, its links and why a field is empty. */
export function previewPage(workspace: Workspace, target: PreviewTarget): Promise<PagePreview> {
  const { url } = target;
  return previewing(workspace, target, async (visitor, stored) => {
    const own = url === undefined ? undefined : visitor.runtime.source.pages?.added(url);
    if (own) return showNamedPage(visitor, own);
    return showPage(visitor, await visit(visitor, (await openingTasks(visitor, stored, 1))[0], url));
  });
}

/** Compares a sample of pages with the stored rows, and hands each to `onPage` until it resolves to false. */
export function previewDiff(
  workspace: Workspace,
  target: PreviewTarget & { sample?: number | undefined },
  onPage: (page: PageDiff) => Promise<boolean>,
): Promise<void> {
  const { source, url, sample = DEFAULT_SAMPLE } = target;
  return previewing(workspace, target, async (visitor, stored) => {
    if (!stored || !(await lastTotals(stored, source)).rows)
      throw new WeirError(`${source} has no rows to compare with. Run it first.`);
    for await (const page of diffPages(visitor, stored, sample, url)) if (!(await onPage(page))) break;
  });
}
