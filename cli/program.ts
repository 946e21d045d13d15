// The global flags and the list of commands. A command's file holds only its flags and its printing, and the service
// API loads the rest when it is called, so `weir --help` loads next to nothing.

import { Command, Option } from 'commander';
import { LOG_LEVELS } from '../shared/base/log.js';
import { VERSION } from '../shared/base/version.js';
import { declareAdd } from './commands/add.js';
import { declareCancel } from './commands/cancel.js';
import { declareCat } from './commands/cat.js';
import { declareCheck } from './commands/check.js';
import { declareCompact } from './commands/compact.js';
import { declareCost } from './commands/cost.js';
import { declareCrawl } from './commands/crawl.js';
import { declareCursor } from './commands/cursor.js';
import { declareDeploy } from './commands/deploy.js';
import { declareDestroy } from './commands/destroy.js';
import { declareDismiss } from './commands/dismiss.js';
import { declareDoctor } from './commands/doctor.js';
import { declareErase } from './commands/erase.js';
import { declareExport } from './commands/export.js';
import { declareFailed } from './commands/failed.js';
import { declareFields } from './commands/fields.js';
import { declareInit } from './commands/init.js';
import { declareLoad } from './commands/load.js';
import { declarePause } from './commands/pause.js';
import { declarePreview } from './commands/preview.js';
import { declareRecover } from './commands/recover.js';
import { declareReplay } from './commands/replay.js';
import { declareReset } from './commands/reset.js';
import { declareResume } from './commands/resume.js';
import { declareRetry } from './commands/retry.js';
import { declareRun } from './commands/run.js';
import { declareRuns } from './commands/runs.js';
import { declareServe } from './commands/serve.js';
import { declareShards } from './commands/shards.js';
import { declareStatus } from './commands/status.js';
import { assignments, filled, paths } from './commands/support/flag-values.js';
import { declareUi } from './commands/ui.js';
import { declareVerify } from './commands/verify.js';
import { declareWait } from './commands/wait.js';

/** The commands, under the headings and in the order of `weir --help`. */
const GROUPS = {
  Start: [declareInit, declareCheck, declareDoctor, declarePreview, declareCrawl],
  Work: [declareRun, declareWait, declareServe, declareAdd, declareRetry, declareLoad],
  Control: [declarePause, declareResume, declareCancel, declareDismiss, declareReset, declareCursor],
  See: [declareStatus, declareUi, declareFields],
  Read: [declareCat, declareExport, declareRuns, declareFailed, declareShards],
  Upkeep: [declareVerify, declareRecover, declareReplay, declareCompact, declareErase],
  AWS: [declareDeploy, declareDestroy, declareCost],
};

export function createProgram(): Command {
  const program = new Command('weir')
    .description('Ingest sites and APIs without losing or repeating a record.')
    .version(VERSION)
    .option('--config <path>', 'the config file (default: weir.config.* in this folder)', filled)
    .option('--dir <path>', 'the folder for state and output (default: .weir)', filled)
    .addOption(new Option('--aws', 'work on the deployed stack').conflicts('dir'))
    .option('--profile <name>', 'merge this profile over the config, and use its store (env: WEIR_PROFILE)', filled)
    .option('--var <name=value>', "set one of the config's vars; may be repeated", assignments)
    .option('--env-file <path>', 'read environment variables from this file (default: .env)', paths)
    .option('--json', 'print one JSON object a line')
    .addOption(
      new Option('--log-level <level>', 'what to log (default: warn)').choices(LOG_LEVELS).env('WEIR_LOG_LEVEL'),
    )
    .addOption(
      new Option('--log-format <format>', 'of standard error').choices(['text', 'json']).env('WEIR_LOG_FORMAT'),
    )
    .configureHelp({
      showGlobalOptions: true,
      subcommandTerm: (command) => `${command.name()} ${command.usage().replace('[options]', '').trim()}`,
    })
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, 'weir:')) })
    .exitOverride();
  for (const [heading, commands] of Object.entries(GROUPS)) {
    program.commandsGroup(`${heading}:`);
    for (const declare of commands) declare(program);
  }
  return program.commandsGroup('Help:').helpCommand(true);
}
