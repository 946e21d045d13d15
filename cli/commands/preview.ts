import { diffPages } from '../../shared/app/preview/diff.js';
import { showPage } from '../../shared/app/preview/show-page.js';
import { type Visitor, visit } from '../../shared/app/preview/visit.js';
import { openingTasks, withVisitor } from '../../shared/app/preview/visitor.js';
import { counted, formatCount } from '../../shared/base/display.js';
import { UsageError, WeirError } from '../../shared/base/errors.js';
import { isHttpUrl } from '../../shared/base/options/values.js';
import { stringifyJson, toJson } from '../../shared/base/records/json.js';
import { lastTotals } from '../../shared/output/shard-index.js';
import type { Store } from '../../shared/store/ports/store.js';
import type { CommandContext } from '../context.js';
import { EXIT } from '../exit-codes.js';
import { localSource } from '../local-source.js';
import { diffLines, pageLines } from '../print/preview-text.js';

const SAMPLE = 10;

interface Options {
  source: string;
  url?: string | undefined;
  diff?: boolean;
  sample?: number;
}

/** Not `out.result`, since a record's numbers must keep their digits. */
function print({ flags, out }: CommandContext, value: object, lines: string[]): Promise<boolean> {
  return out.lines(flags.json ? [stringifyJson(toJson(value))] : lines);
}

async function showOne(
  context: CommandContext,
  visitor: Visitor,
  stored: Store | undefined,
  url: string | undefined,
): Promise<number> {
  const own = url === undefined ? undefined : visitor.runtime.source.pages?.added(url);
  const visited = own
    ? await visit(visitor, own)
    : await visit(visitor, (await openingTasks(visitor, stored, 1))[0], url);
  const page = await showPage(visitor, visited);
  await print(context, page, pageLines(page));
  if (page.error === undefined) return EXIT.complete;
  return page.status !== undefined && page.status < 300 ? EXIT.partial : EXIT.error;
}

async function showDiff(
  context: CommandContext,
  visitor: Visitor,
  stored: Store | undefined,
  { source, url, sample = SAMPLE }: Options,
): Promise<number> {
  if (!stored || !(await lastTotals(stored, source)).rows)
    throw new WeirError(`${source} has no rows to compare with. Run it first.`);
  const total = { pages: 0, failed: 0, same: 0, new: 0, changed: 0, gone: 0 };
  for await (const page of diffPages(visitor, stored, sample, url)) {
    total.pages++;
    total.same += page.same;
    if (page.error !== undefined) total.failed++;
    for (const { change } of page.differences) total[change]++;
    if (!(await print(context, { source, ...page }, diffLines(page)))) break;
  }
  const records = (['same', 'changed', 'new', 'gone'] as const).map((name) => `${formatCount(total[name])} ${name}`);
  context.out.note(
    `${source}: ${counted(total.pages, 'page')}, of which ${formatCount(total.failed)} failed; records: ${records.join(', ')}`,
  );
  return total.failed > 0 ? EXIT.partial : EXIT.complete;
}

export default async function preview(context: CommandContext, options: Options): Promise<number> {
  const { source, url, diff } = options;
  if (url !== undefined && !isHttpUrl(url))
    throw new UsageError(`Expected a URL that starts with http:// or https://, not "${url}".`);
  const { config, runtime } = await localSource(context, source);
  const { auth } = runtime.options;
  // The server may give a new refresh token in exchange for the configured one, and then only a store can keep it.
  const stored = await (auth?.type === 'oauth2' && auth.refreshToken ? context.store() : context.existingStore());
  return withVisitor({ config, runtime, stored }, (visitor) => {
    if (url !== undefined) visitor.engine.network.trust(runtime, new URL(url).hostname);
    return diff ? showDiff(context, visitor, stored, options) : showOne(context, visitor, stored, url);
  });
}
