// What `weir serve --listen` does with a request. The checks are those of the two inbound events.

import type { SourceOutline } from '../../config/config.js';
import { checked, startRun, takeUrls } from '../../engine/worker/events/receive.js';
import { SCHEMAS } from '../../engine/worker/events/schemas.js';
import { chooseSources } from '../workspace/choose-sources.js';
import type { Workspace } from '../workspace/workspace.js';

const IN_THE_PATH = { stack: true, source: true } as const;
const RUN_BODY = SCHEMAS['Run Requested'].omit(IN_THE_PATH);
const URLS_BODY = SCHEMAS['URLs Added'].omit(IN_THE_PATH);

async function sourceNamed(workspace: Workspace, name: string): Promise<SourceOutline> {
  const { outline } = await workspace.project();
  chooseSources(outline, [name]);
  return outline.sources[name] as SourceOutline;
}

/** `body` is not yet checked. The run is stored by the time that this resolves. */
export async function receiveRun(
  workspace: Workspace,
  source: string,
  body: unknown,
): Promise<{ id: string; joined: boolean }> {
  return startRun(await workspace.store(), await sourceNamed(workspace, source), checked(RUN_BODY, body, 'body'));
}

/** `body` is not yet checked. The URLs are stored by the time that this resolves. */
export async function receiveUrls(workspace: Workspace, source: string, body: unknown): Promise<{ urls: number }> {
  const detail = checked(URLS_BODY, body, 'body');
  await takeUrls(await workspace.store(), await sourceNamed(workspace, source), detail);
  return { urls: detail.urls.length };
}
