// A scratch folder in which the built CLI runs. It is removed, with any command still running, when the test ends.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished } from 'vitest';

export const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

export interface Ended {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface Running {
  child: ChildProcess;
  /** What it has printed so far. */
  output: { stdout: string; stderr: string };
  done: Promise<Ended>;
}

export const jsonLines = (text: string) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/**
 * With a `config`, the folder has it as weir.config.json. `env` is added to each command's environment, and the words
 * in `launcher` go before each command.
 */
export function createProject(config?: object, env: NodeJS.ProcessEnv = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'weir-test-')));
  const started: Running[] = [];
  const launcher: string[] = [];
  onTestFinished(async () => {
    for (const { child } of started) child.kill('SIGKILL');
    await Promise.all(started.map(({ done }) => done));
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  });

  function write(name: string, content: string | Uint8Array): string {
    const path = join(dir, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  }

  const configure = (next: object) => write('weir.config.json', JSON.stringify({ name: 'test', ...next }, null, 2));

  /** Standard input is a pipe that stays open. */
  function start(...args: string[]): Running {
    const [program, ...words] = [...launcher, process.execPath, CLI, ...args];
    const child = spawn(program, words, { cwd: dir, env: { ...process.env, ...env } });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    const running = { child, output, done: once(child, 'close').then(([code]) => ({ code, ...output })) };
    started.push(running);
    return running;
  }

  async function exits(code: number, ...args: string[]): Promise<Ended> {
    const ended = await start(...args).done;
    expect(ended.code, `weir ${args.join(' ')}\n${ended.stderr}`).toBe(code);
    return ended;
  }

  const ok = (...args: string[]) => exits(0, ...args);

  /** The objects that a command prints with --json. */
  const json = async (...args: string[]) => jsonLines((await ok(...args, '--json')).stdout);

  /** What a reader who globs the source's shards finds, in the order of their names. */
  function rows(source: string, root = '.weir') {
    const folder = join(dir, root, 'data', source);
    const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
    return names
      .filter((name) => name.includes('.jsonl'))
      .sort()
      .flatMap((name) => {
        const bytes = readFileSync(join(folder, name));
        return jsonLines(String(name.endsWith('.gz') ? gunzipSync(bytes) : bytes));
      });
  }

  if (config) configure(config);
  return { dir, env, launcher, write, configure, start, exits, ok, json, rows };
}

export type Project = ReturnType<typeof createProject>;
