// The child process of `buildProjectSync`. It writes its result to a file, since a config may print to standard output.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { WeirError } from '../../shared/base/errors.js';
import { adoptSelection } from '../../shared/config/environment.js';
import { loadConfigFile } from '../../shared/config/load.js';
import { type BuildOutcome, type BuildRequest, buildProject, OUTCOME_FILE } from './project.js';

const [outdir = '.', json = '{}'] = process.argv.slice(2);
const { config, ...options }: BuildRequest = JSON.parse(json);

async function attempt(): Promise<BuildOutcome> {
  try {
    const selection = await adoptSelection(config, options);
    return { project: await buildProject(await loadConfigFile(config, process.cwd(), selection), outdir) };
  } catch (error) {
    if (error instanceof WeirError) return { refusal: error.message };
    throw error;
  }
}

await writeFile(join(outdir, OUTCOME_FILE), JSON.stringify(await attempt()));
// A config may have left a timer or a socket open.
process.exit();
