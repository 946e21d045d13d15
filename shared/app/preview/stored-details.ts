// A row that came from a detail page can be read again only by way of its list, which the page's URL does not name.

import { ownerOf } from '../../engine/fetch/entries.js';
import { visitTasks } from '../../engine/state/task-table.js';
import { readStates } from '../../output/key-state.js';
import type { TaskSpec } from '../../sources/source.js';
import type { Store } from '../../store/ports/store.js';
import { type Visit, type Visitor, visit } from './visit.js';

/** Gives a visit for a page whose rows belong to a list, and nothing for any other page. */
export type DetailVisitor = (page: TaskSpec, keys: readonly string[]) => Promise<Visit | undefined>;

export async function detailVisitor(visitor: Visitor, store: Store): Promise<DetailVisitor> {
  const { name, source } = visitor.runtime;
  const details = source.pages?.details;
  if (details === undefined) return async () => undefined;
  const lists = new Map<string | undefined, TaskSpec>();
  /** By the URL in a card's link, the one that its rows have. */
  const redirects = new Map<string, string>();
  await visitTasks(store, name, (rows) => {
    for (const { value: task } of rows) {
      const list = details.listOf(task.data);
      if (list === undefined) continue;
      lists.set(ownerOf({ owner: list.identity }), list);
      if (typeof task.evidence === 'string') redirects.set(task.url, task.evidence);
    }
  });

  return async (page, keys) => {
    const list = (await readStates(store, name, keys)).map((state) => lists.get(state?.owner)).find(Boolean);
    if (list === undefined || list.identity === page.identity) return undefined;
    const { reading, error } = await visit(visitor, list);
    const task = reading?.tasks.find(
      ({ url, data }) => details.isDetail(data) && (url === page.url || redirects.get(url) === page.url),
    );
    if (task) return visit(visitor, task);
    const why = error ?? 'Its card has moved, is gone or has another link.';
    return {
      task: page,
      url: page.url,
      error: `Its list, ${visitor.engine.config.redactor.text(list.url)}, does not lead to it. ${why}`,
    };
  };
}
