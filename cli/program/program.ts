// Every command and flag. A command's code is imported only when it runs, so that `weir --help` loads next to nothing.

import { Command, Option } from 'commander';
import { VERSION } from '../../shared/base/version.js';
import { addControls, addCursor } from './controls.js';
import { addCost } from './cost.js';
import { filled } from './declare.js';
import { addReading } from './reading.js';
import { addSetup } from './setup.js';
import { addStack } from './stack.js';
import { addUpkeep } from './upkeep.js';
import { addWatching } from './watching.js';
import { addWork } from './work.js';

export function createProgram(): Command {
  const program = new Command('weir')
    .description('Ingest sites and APIs without losing or repeating a record.')
    .version(VERSION)
    .option('--config <path>', 'the config file (default: weir.config.* in this folder)', filled)
    .option('--dir <path>', 'the folder for state and output (default: .weir)', filled)
    .addOption(new Option('--aws', 'work on the deployed stack').conflicts('dir'))
    .option('--json', 'print one JSON object a line')
    .configureHelp({
      showGlobalOptions: true,
      subcommandTerm: (command) => `${command.name()} ${command.usage().replace('[options]', '').trim()}`,
    })
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, 'weir:')) })
    .exitOverride();
  for (const add of [addSetup, addWork, addControls, addCursor, addWatching, addReading, addUpkeep, addStack, addCost])
    add(program);
  return program.commandsGroup('Help:').helpCommand(true);
}
