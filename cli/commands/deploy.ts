import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { termsOf } from '../../infra/canary/terms.js';
import { type Account, describeAccount, findAccount } from '../../infra/deploy/account.js';
import { copyEnvValues, removeEnvValues } from '../../infra/deploy/env-parameters.js';
import { readParameter } from '../../infra/deploy/parameters.js';
import { refuseMissingBucket, refuseMovedOutput } from '../../infra/deploy/preflight.js';
import type { Stacks } from '../../infra/deploy/toolkit.js';
import { envParameterPaths } from '../../infra/names.js';
import { buildProject, type Project } from '../../infra/project.js';
import { locateDeployed } from '../../library/deployed-stack.js';
import { messageOf, UsageError, WeirError } from '../../shared/base/errors.js';
import type { SecretLookup } from '../../shared/base/secrets/references.js';
import { stackName } from '../../shared/config/stack-name.js';
import {
  describeCanary,
  type EndOptions,
  endCanary,
  noteReplacedCanary,
  planCanary,
  type StartedCanary,
  startCanary,
} from '../canary.js';
import type { CommandContext } from '../context.js';

interface DeployOptions extends EndOptions {
  yes?: boolean;
  canary?: number;
}

const BOOTSTRAP_PARAMETER = '/cdk-bootstrap/hnb659fds/version';
const MAX_PARAMETER_BYTES = 8192;

/** Nothing in the account changes until every check has passed. */
export default async function deploy(context: CommandContext, options: DeployOptions): Promise<void> {
  if (options.promote || options.rollback) return endCanary(context, options);
  if (options.stack) throw new UsageError('--stack goes with --promote or --rollback. A deploy follows the config.');
  const config = await context.project({ needsSecrets: true });
  const terms = await termsOf(config, await config.resolve());
  const outdir = await mkdtemp(join(tmpdir(), 'weir-'));
  try {
    const project = await buildProject(config, outdir);
    const { outline } = project;
    const stack = stackName(outline);
    const values = await readEnvValues(project, config.lookup);
    const account = await findAccount(outline.aws);
    await refuseMovedOutput(account, outline);
    await refuseMissingBucket(account, outline);
    const percent = options.canary;
    const plan = percent === undefined ? undefined : await planCanary(account, stack, terms, percent);

    const { openStacks } = await import('../../infra/deploy/toolkit.js');
    const stacks = openStacks(account, (text) => context.out.note(text));
    if (!(await readParameter(account, BOOTSTRAP_PARAMETER))) await bootstrap(context, options, account, stacks);
    await noteReplacedCanary(context, account, stack);
    const folder = plan?.envPath ?? envParameterPaths(stack)[0];
    const { revision } = await copyEnvValues(account, { folder, kmsKey: outline.aws.kmsKey }, values);
    const release = { terms, env: { path: folder, names: [...values.keys()] } };
    const prepared = { project, release, envRevision: values.size > 0 ? revision : undefined };
    if (!plan) await stacks.deploy(prepared);
    const canary = plan && (await startCanary(stacks, prepared, plan));
    // Not sooner: a deploy that rolls back still needs the old ones.
    await removeEnvValues(account, stack, plan ? [release, plan.release] : [release]);
    await report(context, account, project, canary);
  } finally {
    await rm(outdir, { recursive: true, force: true });
  }
}

async function readEnvValues({ file, outline }: Project, lookup: SecretLookup): Promise<Map<string, string>> {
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
async function bootstrap(
  { out }: CommandContext,
  { yes }: DeployOptions,
  account: Account,
  stacks: Stacks,
): Promise<void> {
  const command = `npx aws-cdk bootstrap aws://${account.id}/${account.region}`;
  out.note(`The CDK is not bootstrapped in ${describeAccount(account)}. To do that yourself, run: ${command}`);
  if (!yes && !(await out.confirm("Bootstrap it now, creating the CDK's bucket and deployment roles?"))) {
    throw new WeirError('Nothing was deployed.');
  }
  await stacks.bootstrap().catch((error: unknown) => {
    throw new WeirError(`Could not bootstrap the CDK: ${messageOf(error)}\nAsk an administrator to run: ${command}`);
  });
}

async function report(
  { out, flags }: CommandContext,
  account: Account,
  { outline }: Project,
  canary: StartedCanary | undefined,
): Promise<void> {
  const location = await locateDeployed(account, outline);
  const stack = stackName(outline);
  await out.result(
    { stack, account: account.id, ...location, ...(canary && { canary }) },
    `Deployed ${stack} to ${describeAccount(account)}. Rows go to s3://${location.bucket}/${location.prefix}data/.\n` +
      (canary ? describeCanary(flags, canary) : 'Start a run with `weir run --aws`.'),
  );
}
