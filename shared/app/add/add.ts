import { createReadStream } from 'node:fs';
import { UsageError } from '../../base/errors.js';
import type { Priority } from '../../base/options/source-options.js';
import { unreadable } from '../../config/saved-text.js';
import { addUrls } from '../../engine/frontier/inbox.js';
import { featuresOf } from '../../sources/registry.js';
import { chooseSources } from '../workspace/choose-sources.js';
import type { Workspace } from '../workspace/workspace.js';
import { takeCheckedUrls } from './checked-urls.js';
import { ID_LISTS } from './id-list.js';

export interface AddOptions {
  source: string;
  /** URLs or ids, or `-` for a list on standard input. */
  urls: string[];
  /** The path of a list of them. */
  file?: string;
  priority?: Priority;
}

const LARGEST_LIST_BYTES = 128 * 2 ** 20;

async function* chunksOf(path: string, name: string): AsyncIterable<Buffer> {
  let bytes = 0;
  try {
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
      bytes += chunk.length;
      if (bytes > LARGEST_LIST_BYTES) throw new Error('a list is at most 128MB; add it in parts');
      yield chunk;
    }
  } catch (error) {
    throw unreadable(name, error);
  }
}

/** Checks every URL or id before it adds any, and gives how many it added. */
export async function add(
  workspace: Workspace,
  { source, urls, file, priority }: AddOptions,
): Promise<{ added: number; noun: 'URL' | 'id' }> {
  const { outline } = await workspace.project();
  chooseSources(outline, [source]);
  const type = outline.sources[source]?.type;
  const { takesUrls, takesIds } = featuresOf(type);
  if (!takesUrls && !takesIds)
    throw new UsageError(`Only a site takes URLs, and the type of ${source} is ${type}. An \`ids\` source takes ids.`);
  const noun = takesIds ? 'id' : 'URL';
  if (urls.length === 0 && !file)
    throw new UsageError(`Give the ${noun}s to add: as arguments, with --file, or with - on standard input.`);

  const given = urls.flatMap((text, index) =>
    text === '-' ? [] : [{ text: text.trim(), place: () => `${noun} ${index + 1}` }],
  );
  const paths = new Set([...(file ? [file] : []), ...urls.filter((text) => text === '-')]);
  const lists = [...paths].map((path) => {
    const name = path === '-' ? 'standard input' : path;
    return { name, chunks: chunksOf(path, name) };
  });
  const take = async (part: string[]): Promise<void> =>
    addUrls(await workspace.store(), source, part, { priority, named: true });
  return { added: await takeCheckedUrls(given, lists, take, takesIds ? ID_LISTS : undefined), noun };
}
