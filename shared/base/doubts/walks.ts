// Doubts about the size of a whole walk, of any type of source.
import { formatCount } from '../display.js';
import type { Catalogue, Reader } from './wording.js';

export const WALK_DOUBTS = {
  shrunk: ({ found, usual }: { found: number; usual: number }, { source, weir }: Reader) => ({
    message: `The walk found ${formatCount(found)} of the ${formatCount(usual)} keys that are usual, which is under half.`,
    remedy:
      `Look at the source with ${weir('preview', source)}. If it really has shrunk, run ` +
      `${weir('run', source, '--accept')}; for a list that drains, set \`health.shrunk: false\`.`,
  }),

  'too-many-deletes': ({ gone, of, max }: { gone: number; of: number; max: number }, { source, weir }: Reader) => ({
    message: `${gone} of ${of} keys are gone, which is more than deletes.max (${Number((max * 100).toFixed(4))}%), so none was deleted.`,
    remedy: `If they really are, run ${weir('run', source, '--allow-deletes')}.`,
  }),
} satisfies Catalogue;
