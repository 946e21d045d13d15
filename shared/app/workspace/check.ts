import { applyChoices } from '../../config/choices.js';
import { draftConfig, tryInspect } from '../../config/draft.js';
import type { ConfigFile } from '../../config/load.js';
import { nextFires } from '../../config/schedule.js';
import { choose, profileNames } from '../../config/selection.js';
import { createSource } from '../../sources/registry.js';
import { findLambdaBrowser, INSTALL_LAMBDA_BROWSER, needsLambdaBrowser } from './lambda-browser.js';
import { configName } from './project.js';
import { resolveForWork } from './resolve-for-work.js';
import type { Workspace } from './workspace.js';

const NEXT_RUNS = 3;

export interface CheckedSource {
  name: string;
  type: string;
  timeZone: string;
  /** The next few scheduled times, in milliseconds. */
  nextRuns: number[];
}

/** Checks the profiles that are not in use, as far as that is possible without their secrets and their `--var`s. */
function checkOtherProfiles({ file, chosen, env }: ConfigFile): void {
  if (!chosen) return;
  const { written, choices } = chosen;
  for (const profile of profileNames(written).filter((name) => name !== choices.profile)) {
    const raw = applyChoices(written, choose(written, { profile, env }));
    const draft = draftConfig(raw, configName(file, profile));
    const problems = draft.problems.filter(({ awaitsValue }) => !awaitsValue);
    tryInspect({ ...draft, problems }, new Map(), []);
  }
}

/**
 * Reads every secret and builds every source, and so rejects a config that a run would. It sends no request to a
 * source.
 */
export async function checkProject(
  workspace: Workspace,
): Promise<{ file: string; sources: CheckedSource[]; notes: string[] }> {
  const project = await workspace.project({ needsSecrets: true });
  const sources = Object.values((await resolveForWork(project)).sources);
  await Promise.all(sources.map((source) => createSource(source)));
  checkOtherProfiles(project);
  // It is a note and no error, since a config that is never deployed does not need the package.
  const lacksBrowser = needsLambdaBrowser(project.outline) && !findLambdaBrowser(project.file);
  return {
    notes: lacksBrowser ? [INSTALL_LAMBDA_BROWSER] : [],
    file: configName(project.file, project.chosen?.choices.profile),
    sources: sources.map(({ name, type, schedule, timeZone }) => ({
      name,
      type,
      timeZone,
      nextRuns: schedule ? nextFires(schedule, timeZone, Date.now(), NEXT_RUNS) : [],
    })),
  };
}
