import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync, readFileSync } from 'node:fs';
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, vi } from 'vitest';
import { awsEnvironment } from '../../support/emulators.js';
import { freePort } from '../../support/python-emulator.js';
import { installMiniStack } from './install.js';

export interface StackEmulator {
  url: string;
  /** Where record-calls.cjs writes. */
  callsFolder: string;
  /** Whether this suite started it, and so knows it to be an empty MiniStack. */
  isOwn: boolean;
  stop(): Promise<void>;
}

const beside = (name: string) => join(import.meta.dirname, name);

/** Filled in before the file's tests. Any SDK client then reaches the emulator. */
export function emulatorForFile() {
  const suite = {} as { scratch: string; emulator: StackEmulator };
  beforeAll(async () => {
    suite.scratch = await mkdtemp(join(tmpdir(), 'weir-stack-'));
    suite.emulator = await useEmulator(suite.scratch);
    Object.assign(process.env, awsEnvironment({ dynamodb: suite.emulator.url, others: suite.emulator.url }));
  });
  afterAll(async () => {
    await suite.emulator?.stop();
    await rm(suite.scratch, { recursive: true, force: true });
  });
  return suite;
}

async function useEmulator(scratch: string): Promise<StackEmulator> {
  const url = process.env.AWS_ENDPOINT_URL;
  if (!url) return startMiniStack(scratch);
  // compose.yaml mounts this folder into the functions.
  const callsFolder = process.env.WEIR_TEST_CALLS ?? beside('../../../.cache/stack-calls');
  await mkdir(callsFolder, { recursive: true });
  return { url, callsFolder, isOwn: false, stop: async () => {} };
}

async function startMiniStack(scratch: string): Promise<StackEmulator> {
  const python = await installMiniStack();
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const callsFolder = join(scratch, 'calls');
  const logFile = join(scratch, 'ministack.log');
  await mkdir(callsFolder);
  const log = openSync(logFile, 'w');
  // The functions inherit this environment, so it holds none of the test's secrets.
  const env = {
    ...awsEnvironment({ dynamodb: url, others: url }),
    PATH: process.env.PATH,
    HOME: scratch,
    TMPDIR: scratch,
    BIND_HOST: '127.0.0.1',
    MINISTACK_HOST: '127.0.0.1',
    GATEWAY_PORT: String(port),
    LAMBDA_EXECUTOR: 'local',
    SFTP_ENABLED: '0',
    IOT_MTLS_ENABLED: '0',
    NODE_OPTIONS: `--require ${JSON.stringify(beside('record-calls.cjs'))}`,
    WEIR_TEST_CALLS: callsFolder,
  };
  // In a process group of its own, so that stopping it stops its functions.
  const server = spawn(python, [beside('run-ministack.py')], { env, detached: true, stdio: ['ignore', log, log] });
  const exited = once(server, 'exit');
  const kill = () => {
    if (server.pid && server.exitCode === null && server.signalCode === null) process.kill(-server.pid, 'SIGKILL');
  };
  // Its group gets no Ctrl-C from the terminal.
  for (const event of ['exit', 'SIGINT', 'SIGTERM']) process.once(event, kill);
  try {
    await vi.waitFor(() => fetch(`${url}/_ministack/health`), { timeout: 60_000, interval: 200 });
  } catch {
    kill();
    throw new Error(`MiniStack did not start:\n${readFileSync(logFile, 'utf8')}`);
  }
  return {
    url,
    callsFolder,
    isOwn: true,
    async stop() {
      kill();
      await exited;
    },
  };
}
