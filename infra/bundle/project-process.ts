// The child process of `buildProjectSync`. It writes its result to a file, since a config may print to standard output.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { WeirError } from '../../shared/base/errors.js';
import { loadConfigFile } from '../../shared/config/load.js';
import { type BuildOutcome, buildProject, OUTCOME_FILE } from './project.js';

const [outdir = '.', configPath] = process.argv.slice(2);

async function attempt(): Promise<BuildOutcome> {
  try {
    return { project: await buildProject(await loadConfigFile(configPath, process.cwd()), outdir) };
  } catch (error) {
    if (error instanceof WeirError) return { refusal: error.message };
    throw error;
  }
}

await writeFile(join(outdir, OUTCOME_FILE), JSON.stringify(await attempt()));
// A config may have left a timer or a socket open.
process.exit();
