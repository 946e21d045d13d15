// cfn-lint checks the templates against CloudFormation's own schemas, which no emulator does.
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { App, type Environment } from 'aws-cdk-lib';
import { expect, test } from 'vitest';
import { buildProject } from '../../infra/bundle/project.js';
import { addCanaryStack, addStack } from '../../infra/constructs/stack.js';
import { ENV, EVERY_KEY, SOURCES } from '../infra/support/configs.js';
import { scratch } from '../infra/support/scratch.js';
import { installPinned, run } from '../support/python-emulator.js';

const newApp = () => new App({ outdir: scratch(), analyticsReporting: false });

async function synth(aws: object, env: Environment) {
  const project = await buildProject({ file: configFile(aws), raw: configOf(aws) }, scratch());
  const app = newApp();
  const { artifactId } = addStack(app, { project }, env);
  return { project, template: app.synth().getStackArtifact(artifactId).template };
}

const configOf = (aws: object) => ({ name: 'shop', aws, sources: SOURCES });
const configFile = (aws: object) => join(scratch({ 'weir.config.json': configOf(aws) }), 'weir.config.json');

/** Gives each finding as its template's name and its rule. */
async function lint(templates: Record<string, object>) {
  const python = await installPinned('cfn-lint', join(import.meta.dirname, 'cfn-lint-requirements.txt'), (prefix) =>
    run('python3', '-m', 'venv', prefix),
  );
  const folder = scratch();
  const files = Object.entries(templates).map(([name, template]) => {
    writeFileSync(join(folder, name), JSON.stringify(template));
    return join(folder, name);
  });
  // W3005 is a DependsOn that a reference implies already, which the CDK writes for every function.
  const flags = [
    '--format',
    'json',
    '--non-zero-exit-code',
    'none',
    '--regions',
    ENV.region,
    '--ignore-checks',
    'W3005',
  ];
  const { stdout } = await run(join(dirname(python), 'cfn-lint'), ...flags, '--', ...files);
  return JSON.parse(stdout).map(({ Filename, Rule, Message }) => `${Filename.split('/').at(-1)} ${Rule.Id} ${Message}`);
}

test('cfn-lint finds nothing in the templates, and does find a misspelt property and a value out of range', async () => {
  const plain = await synth({}, ENV);
  const larger = await synth({ memory: 1024 }, ENV);
  const app = newApp();
  const canary = { percent: 10, stable: plain.template.Resources, candidate: larger.template.Resources };
  const { artifactId } = addCanaryStack(app, larger, canary, ENV);
  const broken = JSON.stringify(plain.template)
    .replace('"MemorySize":512', '"MemorySize":64')
    .replace('"VisibilityTimeout"', '"VisibilityTimeOut"');
  const findings = await lint({
    plain: plain.template,
    'every-key': (await synth(EVERY_KEY, ENV)).template,
    'any-account': (await synth({}, {})).template,
    canary: app.synth().getStackArtifact(artifactId).template,
    broken: JSON.parse(broken),
  });
  expect(findings.sort()).toEqual([
    expect.stringMatching(/^broken E3002 .*VisibilityTimeOut/),
    expect.stringMatching(/^broken E3034 64 /),
  ]);
}, 900_000);
