// What a source's config says, for people to see. It is taken as written, so `${env:NAME}` stays a name.
import { REDACTED } from '../../base/secrets/redactor.js';
import { valueAt } from '../../base/tree.js';
import { findCredentials, hasReference, isCredentialName } from '../../config/credential-places.js';
import { draftConfig } from '../../config/draft.js';
import { featuresOf } from '../../sources/registry.js';
import { readCursor } from '../control/cursors.js';
import type { Workspace } from '../workspace/workspace.js';
import type { Settings } from './detail-types.js';

const URL_KEYS = [['start'], ['url'], ['request', 'url']];
const MOST_URLS = 20;
/** A shorter credential would be found inside ordinary words. In a login or a parameter it is masked by its place. */
const SHORTEST_SOUGHT = 6;

function maskUrl(url: string, credentials: readonly string[]): string {
  return credentials
    .reduce((text, credential) => text.replaceAll(credential, REDACTED), url)
    .replace(/^([a-z][a-z\d+.-]*:\/\/)[^/?#]*@/i, `$1${REDACTED}@`)
    .replace(/([?&])([^?=&#]+)=[^&#]*/g, (whole, mark, name) =>
      isCredentialName(name) ? `${mark}${name}=${REDACTED}` : whole,
    );
}

const textsOf = (value: unknown): string[] => [value].flat().filter((each) => typeof each === 'string');

export async function readSettings(workspace: Workspace, source: string): Promise<Settings | null> {
  const { outline, raw, file } = await workspace.project();
  const outlined = Object.hasOwn(outline.sources, source) ? outline.sources[source] : undefined;
  if (!outlined) return null;
  const { tree } = draftConfig(raw, file);
  const written = (...path: string[]): unknown => valueAt(tree, ['sources', source, ...path]);
  const credentials = findCredentials(tree)
    .map(({ text }) => text)
    .filter((text) => text.length >= SHORTEST_SOUGHT && !hasReference(text));
  const urls = URL_KEYS.flatMap((path) => textsOf(written(...path))).slice(0, MOST_URLS);
  let cursor: string | null = null;
  for await (const shown of readCursor(workspace, source)) cursor = JSON.stringify(shown.cursor);
  const hasCursor = outlined.type === 'ids' || written('incremental') !== undefined;
  return {
    urls: urls.map((url) => maskUrl(url, credentials)),
    schedule: textsOf(written('schedule'))[0] ?? null,
    timeZone: outlined.timeZone,
    parent: outlined.parent ?? null,
    key: textsOf(written('key')),
    rate: textsOf(written('rate'))[0] ?? null,
    deletes: Boolean(written('deletes')),
    canBackfill: Boolean(featuresOf(outlined.type).backfills) && hasCursor,
    cursor,
  };
}
