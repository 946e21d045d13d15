import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { locateDeployed } from '../../shared/app/workspace/deployed-stack.js';
import type { Project } from '../../shared/app/workspace/project.js';
import { messageOf, UsageError, WeirError } from '../../shared/base/errors.js';
import type { SecretLookup } from '../../shared/base/secrets/references.js';
import { stackName } from '../../shared/config/stack-name.js';
import { type Account, describeAccount, findAccount } from '../../shared/store/backends/aws/account.js';
import type { AwsLocation } from '../../shared/store/backends/aws/layout.js';
import { readParameter } from '../../shared/store/backends/aws/parameters.js';
import { type BuiltProject, buildProject } from '../bundle/project.js';
import { bootstrapParameter } from '../names.js';
import { noteReplacedCanary, planCanary, type StartedCanary, startCanary } from './canary/canary.js';
import type { Release } from './canary/template.js';
import { type Terms, termsOf } from './canary/terms.js';
import { copyEnvValues, newEnvFolder, removeEnvValues } from './env-parameters.js';
import { refuseMissingBootstrap, refuseMovedOutput, refuseUnusableBucket } from './preflight.js';
import type { Prompter } from './prompter.js';
import type { Stacks } from './toolkit.js';

export interface DeployOptions {
  yes?: boolean;
  /** The percentage of the work to give to the new code. By default, all. */
  canary?: number;
}

export interface Deployed {
  stack: string;
  account: string;
  /** The account and the region, in words. */
  where: string;
  location: AwsLocation;
  canary: StartedCanary | undefined;
}

const MAX_PARAMETER_BYTES = 8192;

/** A project that is built, and that the account would take. */
interface CheckedProject {
  project: BuiltProject;
  account: Account;
  stack: string;
  terms: Terms;
  /** Its `${env:}` values. */
  values: Map<string, string>;
  /** Its release, if those values are copied to that folder. */
  releaseIn(folder: string): Release;
}

/** Builds the functions and makes every check, changing nothing. The build is removed when `use` ends. */
export async function withCheckedProject<T>(config: Project, use: (checked: CheckedProject) => Promise<T>): Promise<T> {
  const terms = await termsOf(config, await config.resolve());
  const outdir = await mkdtemp(join(tmpdir(), 'weir-'));
  try {
    const project = await buildProject(config, outdir);
    const { outline } = project;
    const stack = stackName(outline);
    const values = await readEnvValues(project, config.lookup);
    const account = await findAccount(outline.aws);
    await refuseMovedOutput(account, outline);
    await refuseUnusableBucket(account, outline);
    await refuseMissingBootstrap(account, outline);
    const { qualifier, tags } = outline.aws;
    const releaseIn = (folder: string): Release => ({
      terms,
      // With no values there is no folder, so that a deploy of the same config changes nothing.
      env: { path: values.size > 0 ? folder : '', names: [...values.keys()] },
      stack: { qualifier, tags },
    });
    return await use({ project, account, stack, terms, values, releaseIn });
  } finally {
    await rm(outdir, { recursive: true, force: true });
  }
}

/** Nothing in the account changes until every check has passed. */
export function deployStack(out: Prompter, config: Project, options: DeployOptions): Promise<Deployed> {
  return withCheckedProject(config, async ({ project, account, stack, terms, values, releaseIn }) => {
    const { outline } = project;
    const percent = options.canary;
    const plan = percent === undefined ? undefined : await planCanary(account, stack, terms, percent);

    const { openStacks } = await import('./toolkit.js');
    const stacks = openStacks(account, (text) => out.note(text));
    const { qualifier } = outline.aws;
    if (!(await readParameter(account, bootstrapParameter(qualifier)))) await bootstrap(out, options, account, stacks);
    await noteReplacedCanary(out, account, stack);
    const release = releaseIn(newEnvFolder(stack));
    await copyEnvValues(account, release.env.path, outline.aws, values);
    const prepared = { project, release };
    if (!plan) await stacks.deploy(prepared);
    const canary = plan && (await startCanary(stacks, prepared, plan));
    // Old values are removed only now, since a deploy that rolls back still needs them.
    await removeEnvValues(account, stack, plan ? [release, plan.release] : [release]);
    const location = await locateDeployed(account, outline);
    return { stack, account: account.id, where: describeAccount(account), location, canary };
  });
}

async function readEnvValues({ file, outline }: BuiltProject, lookup: SecretLookup): Promise<Map<string, string>> {
  const values = new Map<string, string>();
  for (const ref of outline.secrets.filter(({ kind }) => kind === 'env')) {
    const value = (await lookup(ref)) ?? '';
    if (Buffer.byteLength(value) > MAX_PARAMETER_BYTES) {
      throw new UsageError(
        `${file}: \${env:${ref.name}} is over the ${MAX_PARAMETER_BYTES} bytes that an SSM parameter holds. ` +
          'Keep it in Secrets Manager, and write ${secret:name}.',
      );
    }
    values.set(ref.name, value);
  }
  return values;
}

/** Bootstrapping makes a role with an administrator's rights, so it is never done unasked. */
async function bootstrap(out: Prompter, { yes }: DeployOptions, account: Account, stacks: Stacks): Promise<void> {
  const command = `npx aws-cdk bootstrap aws://${account.id}/${account.region}`;
  out.note(`The CDK is not bootstrapped in ${describeAccount(account)}. To do that yourself, run: ${command}`);
  if (!yes && !(await out.confirm("Bootstrap it now, creating the CDK's bucket and deployment roles?"))) {
    throw new WeirError('Nothing was deployed.');
  }
  await stacks.bootstrap().catch((error: unknown) => {
    throw new WeirError(`Could not bootstrap the CDK: ${messageOf(error)}\nAsk an administrator to run: ${command}`);
  });
}
