import { type Command, Option } from 'commander';
import type { EndOptions, StartedCanary } from '../../infra/deploy/canary/canary.js';
import type { DeployOptions } from '../../infra/deploy/deploy.js';
import { counted } from '../../shared/base/display.js';
import { UsageError, WeirError } from '../../shared/base/errors.js';
import { commandLine, type Flags } from '../command-line.js';
import type { CommandContext } from '../context.js';
import { EXIT } from '../exit-codes.js';
import { diagnosisText } from '../print/diagnosis-text.js';
import { handledBy } from './support/declare.js';
import { filled, percent } from './support/flag-values.js';

function describeCanary(flags: Flags, { percent, version, stableVersion }: StartedCanary): string {
  const ending = (flag: string): string => commandLine({ ...flags, aws: false }, 'deploy', flag);
  return (
    `The canary, version ${version} in the fetcher's log, gets ${percent}% of the messages, and version ` +
    `${stableVersion} the rest.\nEnd that with ${ending('--promote')} or ${ending('--rollback')}.`
  );
}

async function promoteOrRollBack({ out, flags, selection }: CommandContext, options: EndOptions): Promise<void> {
  const { endCanary } = await import('../../infra/deploy/canary/canary.js');
  const ended = await endCanary(out, flags.config, options, selection);
  await out.result(
    { ...ended, ended: options.promote ? 'promoted' : 'rolledBack' },
    options.promote
      ? `Promoted the canary of ${ended.stack}. It now does all the work.`
      : `Rolled back the canary of ${ended.stack}. The rows that it wrote stay until their records are read again.`,
  );
}

const ENV_MARKS = { add: '[+]', update: '[~]', remove: '[-]' };

async function showDiff({ app, out }: CommandContext): Promise<void> {
  const { diffStack } = await import('../../infra/deploy/diff.js');
  const { where, ...diff } = await diffStack(out, await app.project({ needsSecrets: true }));
  const env = diff.env.map(({ name, change }) => `${ENV_MARKS[change]} \${env:${name}}`);
  const counts = `${counted(diff.resources.length, 'resource')} and ${counted(env.length, 'copied secret')}`;
  const summary = `A deploy would change ${counts} of ${diff.stack} in ${where}. Nothing was changed.`;
  const parts = [diff.text, env.length > 0 && ['Copied secrets', ...env].join('\n'), summary];
  await out.result(diff, parts.filter(Boolean).join('\n\n'));
}

/**
 * Runs the doctor on the new stack, and gives the exit code. An origin or webhook that is down is reported, but is no fault of the
 * stack. Nor is it one if whoever deploys may not invoke the fetcher.
 */
async function examine({ app, out, flags }: CommandContext): Promise<number> {
  const doctor = commandLine(flags, 'doctor');
  try {
    const diagnoses = await app.doctor();
    const troubles = diagnoses.filter(({ status }) => status !== 'ok');
    for (const trouble of troubles) out.note(diagnosisText(trouble));
    const passed = `The fetcher passed ${diagnoses.length - troubles.length} of ${counted(diagnoses.length, 'check')}.`;
    out.note(troubles.length === 0 ? passed : `${passed} Check again with ${doctor}.`);
    return troubles.some(({ status, check }) => status === 'failed' && !['origin', 'notify'].includes(check))
      ? EXIT.partial
      : EXIT.complete;
  } catch (error) {
    if (!(error instanceof WeirError)) throw error;
    out.note(`The stack is deployed, but ${doctor} could not check it. ${error.message}`);
    return EXIT.complete;
  }
}

async function deploy(
  context: CommandContext,
  options: DeployOptions & EndOptions & { diff?: boolean },
): Promise<unknown> {
  const { flags, out, app } = context;
  if (options.promote || options.rollback) return promoteOrRollBack(context, options);
  if (options.stack) throw new UsageError('--stack goes with --promote or --rollback. A deploy follows the config.');
  if (options.diff) return showDiff(context);
  const { deployStack } = await import('../../infra/deploy/deploy.js');
  const project = await app.project({ needsSecrets: true });
  const { stack, account, where, location, canary } = await deployStack(out, project, options);
  await out.result(
    { stack, account, ...location, ...(canary && { canary }) },
    `Deployed ${stack} to ${where}. Rows go to s3://${location.bucket}/${location.prefix}data/.\n` +
      (canary ? describeCanary(flags, canary) : `Start a run with ${commandLine(flags, 'run')}.`),
  );
  for (const { name } of Object.values(project.outline.destinations).filter(({ type }) => type === 'duckdb'))
    out.note(
      `The stack does not load ${name}: a DuckDB file is for a laptop. ` +
        `To bring the stack's rows into it, run ${commandLine(flags, 'load', name)}.`,
    );
  return examine(context);
}

export function declareDeploy(program: Command): void {
  program
    .command('deploy')
    .description('put the stack up, or bring it up to date')
    .option('-y, --yes', 'do not ask')
    .addOption(
      new Option('--diff', 'show what would change, and change nothing').conflicts(['canary', 'promote', 'rollback']),
    )
    .addOption(
      new Option('--canary <share>', 'give the new code only this share of the work, such as 10%').argParser(percent),
    )
    .addOption(new Option('--promote', 'give the canary all the work').conflicts(['canary', 'rollback']))
    .addOption(new Option('--rollback', 'remove the canary').conflicts('canary'))
    .option('--stack <name>', 'with --promote or --rollback: the stack, so that no config is read', filled)
    .setOptionValue('aws', true)
    .action(handledBy(deploy));
}
