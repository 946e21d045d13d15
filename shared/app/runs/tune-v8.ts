// V8's settings for a process that is Weir's own.
import { setFlagsFromString } from 'node:v8';
import type { WorkerOptions } from '../../engine/worker/work-while.js';

/** On a machine with memory to spare, V8 would let the heap grow to four times what is live before it collects. */
const HEAP_GROWTH_PERCENT = 50;

export function tuneV8({ sources }: WorkerOptions['config']): void {
  setFlagsFromString(`--heap-growing-percent=${HEAP_GROWTH_PERCENT}`);
  // V8 would make a task's objects in the old heap, since they outlive a request, and there they keep its page alive.
  setFlagsFromString('--no-allocation-site-pretenuring');
  if (Object.values(sources).every((source) => source.type === 'site' && !source.extract)) compileLess();
}

/**
 * Real pages keep taking branches of the Markdown code that no earlier one took, and each time Node 20 compiles that
 * function again, with all that it inlined. Selectors and API rows take the same branches throughout, and would be
 * slower like this. Later releases of Node have other settings.
 */
function compileLess(): void {
  if (!process.versions.node.startsWith('20.')) return;
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=200');
  setFlagsFromString('--interrupt-budget=250000');
  // To V8, a string that is a slice or has wide characters is of another shape, and it gives up on a call after four.
  setFlagsFromString('--max-valid-polymorphic-map-count=12');
}
