// The app that cdk.json names: `npx aws-cdk synth --context config=path/to/weir.config.yaml`.
// `--context profile=dev` chooses a profile.
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { App } from 'aws-cdk-lib';
import { WeirError } from '../shared/base/errors.js';
import { adoptSelection } from '../shared/config/environment.js';
import { findConfigFile, loadConfigFile } from '../shared/config/load.js';
import { buildProject } from './bundle/project.js';
import { addStack } from './constructs/stack.js';

const EXAMPLE = fileURLToPath(new URL('../../examples/feed/weir.config.yaml', import.meta.url));

/** A fresh clone has no config of its own, and gets the stack of an example that needs no secret. */
async function defaultConfig(): Promise<string> {
  const own = await findConfigFile(process.cwd());
  if (!own) console.error('Using examples/feed. For a config of your own, add --context config=<path>.');
  return own ?? EXAMPLE;
}

try {
  const app = new App();
  const path: string = app.node.tryGetContext('config') ?? (await defaultConfig());
  const selection = await adoptSelection(path, { profile: app.node.tryGetContext('profile') });
  const config = await loadConfigFile(path, process.cwd(), selection);
  const project = await buildProject(config, join(app.outdir, '.weir'));
  const { account = process.env.CDK_DEFAULT_ACCOUNT, region = process.env.CDK_DEFAULT_REGION } = project.outline.aws;
  addStack(app, { project }, { account, region });
  app.synth();
} catch (error) {
  if (!(error instanceof WeirError)) throw error;
  console.error(error.message);
  process.exitCode = 2;
}
