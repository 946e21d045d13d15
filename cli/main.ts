#!/usr/bin/env node
import { CommanderError } from 'commander';
import { UsageError, WeirError } from '../shared/base/errors.js';
import { printable } from '../shared/base/terminal-text.js';
import { EXIT } from './exit-codes.js';

// A dynamic import puts the commands in the bundle's chunks/ folder, from which `build-command.mjs` resolves the paths
// that they take from `import.meta.url`.
const { createProgram } = await import('./program.js');

function report(error: unknown): number {
  // Commander has printed its own message, or the help that was asked for.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.complete : EXIT.usage;
  const isBug = error instanceof TypeError || error instanceof ReferenceError || error instanceof RangeError;
  const wantsStack = !(error instanceof WeirError) && (isBug || process.env.WEIR_DEBUG);
  const text = error instanceof Error ? (wantsStack && error.stack) || error.message || error.name : String(error);
  process.stderr.write(`weir: ${printable(text)}\n`);
  return error instanceof UsageError ? EXIT.usage : EXIT.error;
}

// The SDK is pinned to releases that run on Node 20, so its warning about later ones would only be noise.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

// A failed write is told to its callback as well. Without a listener, it would also end the process with a stack.
const streams = [process.stdout, process.stderr].map((stream) => stream.on('error', () => {}));

try {
  await createProgram().parseAsync();
} catch (error) {
  process.exitCode = report(error);
}

// A timer or a socket that a config's own code left open must not keep the command from ending.
await Promise.all(streams.map((stream) => new Promise((flushed) => stream.write('', flushed))));
process.exit();
