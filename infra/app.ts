// The app that cdk.json names: `npx aws-cdk synth --context config=path/to/weir.config.yaml`.
import { join } from 'node:path';
import { App } from 'aws-cdk-lib';
import { WeirError } from '../shared/base/errors.js';
import { loadConfigFile } from '../shared/config/load.js';
import { buildProject } from './bundle/project.js';
import { addStack } from './constructs/stack.js';

try {
  const app = new App();
  const config = await loadConfigFile(app.node.tryGetContext('config'), process.cwd());
  const project = await buildProject(config, join(app.outdir, '.weir'));
  const { account = process.env.CDK_DEFAULT_ACCOUNT, region = process.env.CDK_DEFAULT_REGION } = project.outline.aws;
  addStack(app, { project }, { account, region });
  app.synth();
} catch (error) {
  if (!(error instanceof WeirError)) throw error;
  console.error(error.message);
  process.exitCode = 2;
}
