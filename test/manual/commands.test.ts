import { readFileSync } from 'node:fs';
import { type Command, CommanderError } from 'commander';
import { expect, test } from 'vitest';
import { createProgram } from '../../cli/program.js';
import { commandsIn, PAGES, type Page, parsePage, readPage, wordsOf } from './pages.js';

const { scripts } = JSON.parse(readFileSync('package.json', 'utf8'));

const withSubcommands = (command: Command): Command[] => [command, ...command.commands.flatMap(withSubcommands)];

/** The real parser, with commands that do nothing. */
function refusalOf(words: string[]): CommanderError | undefined {
  const program = createProgram();
  for (const command of withSubcommands(program)) {
    command.configureOutput({ writeOut() {}, writeErr() {} });
    if (command.commands.length === 0) command.action(() => {});
  }
  try {
    program.parse(words, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode !== 0) return error;
  }
}

/** A sentence may name a command without its arguments, or a flag without its value. */
function refusalOfMention(words: string[]): CommanderError | undefined {
  const refusal = refusalOf(words);
  if (refusal?.code === 'commander.optionMissingArgument') return refusalOfMention(words.slice(0, -1));
  return /missingArgument|missingMandatory/.test(refusal?.code ?? '') ? undefined : refusal;
}

function faultsOf({ blocks, spans }: Page): string[] {
  const check = (refuse: typeof refusalOf) => (command: string) => {
    const [program, ...words] = wordsOf(command);
    if (program === 'npm' && words[0] === 'run') return words[1] in scripts ? [] : [`${command}: no such script`];
    const refusal = program === 'weir' && words.length > 0 && refuse(words);
    return refusal ? [`${command}: ${refusal.message}`] : [];
  };
  return [...blocks('sh').flatMap(commandsIn).flatMap(check(refusalOf)), ...spans.flatMap(check(refusalOfMention))];
}

test.for(PAGES)('each weir line and npm script in $path is one', (page) => expect(faultsOf(page)).toEqual([]));

test.for([
  ['```sh\nweir rnu\n```', "unknown command 'rnu'"],
  ['```sh\ntrue | weir cat # all\n```', "missing required argument 'source'"],
  ['```sh\nweir deploy --canary 10\n```', 'Expected a whole percentage'],
  ['Use `weir cat --newest`.', "unknown option '--newest'"],
  ['Use `weir add --urgent\n--priority`.', "unknown option '--urgent'"],
  ['Use `weir cursor clear`.', "unknown command 'clear'"],
  ['Use `npm run tests`.', 'no such script'],
])('%j would be found', ([text, fault]) => {
  expect(faultsOf(parsePage('page.md', text))).toEqual([expect.stringContaining(fault)]);
});

test('commands.md has every command and flag, and no other flag', () => {
  const { spans, blocks } = readPage('docs/commands.md');
  const texts = [...spans, ...blocks('sh').flatMap(commandsIn)].map((text) => `${text.replace(/^weir /, '')} `);
  const [program, ...commands] = withSubcommands(createProgram());
  const names = commands.map((each) => `${each.parent === program ? '' : `${each.parent?.name()} `}${each.name()} `);
  expect(names.filter((name) => !texts.some((text) => text.startsWith(name)))).toEqual([]);

  const flags = [program, ...commands].flatMap(({ options }) => options.map(({ long }) => long));
  expect(new Set(texts.join('').match(/--[a-z-]+/g))).toEqual(new Set([...flags, '--help']));
});
