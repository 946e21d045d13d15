// Storage that loses staged objects, or damages them, while they wait for the sealer.
import type { Fault } from '../faults.js';
import type { World } from '../world.js';

/** Fewer than the rereads after which the engine gives up on a store. */
const MOST_HARMED = 4;

/** Gives what to call for each object that is written. */
export function harmStaging(world: World): (path: string) => void {
  const { chance, faults, scheduler } = world;
  const anywhereIn = (content: Buffer) => chance.between(0, content.length - 1);
  const harms = {
    'staged object lost': () => undefined,
    'staged object cut': (content: Buffer) =>
      content.subarray(0, chance.pick([anywhereIn(content), content.indexOf('\n') + 1])),
    // A changed digit leaves the lines well formed.
    'staged object garbled': (content: Buffer) =>
      Buffer.from(content.toString().replace(/("(?:v|title|walk)":"?)\d+(?![\s\S]*\1)/, (_all, name) => `${name}9999`)),
  } satisfies Partial<Record<Fault, (content: Buffer) => Buffer | undefined>>;
  const harmed = new Set<string>();

  return (path) => {
    if (!path.startsWith('staging/') || harmed.has(path) || harmed.size >= MOST_HARMED) return;
    const fault = (Object.keys(harms) as (keyof typeof harms)[]).find(faults.strikes);
    if (fault === undefined) return;
    harmed.add(path);
    scheduler.after(chance.span(1, 3_000), () => {
      const content = world.memory.blobs.get(path);
      if (content) world.memory.blobs.set(path, harms[fault](content));
    });
  };
}
