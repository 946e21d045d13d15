import { shortName } from '../../config/load.js';
import { nextFires } from '../../config/schedule.js';
import { createSource } from '../../sources/registry.js';
import type { Workspace } from './workspace.js';

const NEXT_RUNS = 3;

export interface CheckedSource {
  name: string;
  type: string;
  timeZone: string;
  /** The next few scheduled times, in milliseconds. */
  nextRuns: number[];
}

/**
 * Reads every secret and builds every source, and so rejects a config that a run would. It sends no request to a
 * source.
 */
export async function checkProject(workspace: Workspace): Promise<{ file: string; sources: CheckedSource[] }> {
  const project = await workspace.project({ needsSecrets: true });
  const sources = Object.values((await project.resolve()).sources);
  await Promise.all(sources.map((source) => createSource(source)));
  return {
    file: shortName(project.file, process.cwd()),
    sources: sources.map(({ name, type, schedule, timeZone }) => ({
      name,
      type,
      timeZone,
      nextRuns: schedule ? nextFires(schedule, timeZone, Date.now(), NEXT_RUNS) : [],
    })),
  };
}
