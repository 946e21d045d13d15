import { vi } from 'vitest';
import { listRuns } from '../../shared/engine/state/run-history.js';
import type { RunSummary } from '../../shared/engine/state/summary.js';
import { readRows } from '../../shared/output/read-rows.js';
import type { Store } from '../../shared/store/ports/store.js';
import { type Handler, html, links } from '../support/origin.js';
import { collect } from '../support/stores.js';

/** Pages `/0` and up. Each links to ten children, to the root and to its neighbour, so most links are repeats. */
export function treePages(count: number): Handler {
  return (request, response, url) => {
    const page = Number(url.pathname.slice(1));
    const children = Array.from({ length: 10 }, (_, at) => page * 10 + at + 1);
    const targets = [...children, 0, page + 1].filter((target) => target < count).map((target) => `/${target}`);
    return html(`<h1>Page ${page}</h1>${links(targets)}`)(request, response, url);
  };
}

/** The source `tree`, keyed by each page's title. */
export function treeConfig(origin: string, options: object = {}) {
  const tree = { type: 'site', start: [`${origin}/0`], extract: [{ fields: { title: 'h1' } }], key: 'title' };
  return { name: 'test', sources: { tree: { ...tree, rate: 'unlimited', ...options } } };
}

/** What `sealedRows` gives when each page was written once. */
export function oneRowEach(count: number) {
  const pages = Array.from({ length: count }, (_, page) => page);
  return { changes: pages.map((page) => `insert Page ${page}`).sort(), seqs: pages.map((page) => page + 1) };
}

export async function sealedRows(store: Store) {
  const rows = await collect(readRows(store, 'tree'));
  return { changes: rows.map(({ op, key }) => `${op} ${key}`).sort(), seqs: rows.map(({ seq }) => seq) };
}

/** Waits until that many runs have closed, and gives them, oldest first. */
export function closedRuns(store: Store, count: number, timeout = 50_000, source = 'tree'): Promise<RunSummary[]> {
  const closed = async () => {
    const runs = (await collect(listRuns(store, source))).filter((run) => run.status !== 'open');
    return runs.length >= count && runs.reverse();
  };
  return vi.waitUntil(closed, { timeout, interval: 100 });
}
