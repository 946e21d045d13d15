import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { vi } from 'vitest';
import { type Emulator, type Endpoints, useEmulators } from '../support/emulators.js';
import { freePort } from '../support/python-emulator.js';
import { installLocalStack } from './install.js';

const START_MS = 120_000;

/** These keep it on loopback and off the internet: its default server listens everywhere, and other services download. */
function settings(address: string, scratch: string): NodeJS.ProcessEnv {
  return {
    PATH: process.env.PATH,
    HOME: scratch,
    FILESYSTEM_ROOT: scratch,
    GATEWAY_SERVER: 'hypercorn',
    GATEWAY_LISTEN: address,
    LOCALSTACK_HOST: address,
    SERVICES: 'sqs,s3,events',
    SQS_ENDPOINT_STRATEGY: 'path',
    DNS_ADDRESS: '0',
    DISABLE_EVENTS: '1',
    SKIP_INFRA_DOWNLOADS: '1',
    SKIP_SSL_CERT_DOWNLOAD: '1',
    AWS_EC2_METADATA_DISABLED: 'true',
  };
}

async function startLocalStack(): Promise<Emulator> {
  const python = await installLocalStack();
  const scratch = mkdtempSync(join(tmpdir(), 'weir-localstack-'));
  const address = `127.0.0.1:${await freePort()}`;
  const url = `http://${address}`;
  const child = spawn(python, ['-m', 'localstack.runtime.main'], { cwd: scratch, env: settings(address, scratch) });
  const exited = once(child, 'exit');
  let lastWords = '';
  for (const output of [child.stdout, child.stderr]) {
    output.on('data', (text) => {
      lastWords = (lastWords + text).slice(-4000);
    });
  }

  async function stop(): Promise<void> {
    child.kill('SIGKILL');
    await exited;
    rmSync(scratch, { recursive: true, force: true });
  }

  async function isHealthy(): Promise<boolean> {
    if (child.exitCode !== null) throw new Error(`It exited with ${child.exitCode}.`);
    return fetch(`${url}/_localstack/health`).then(
      ({ ok }) => ok,
      () => false,
    );
  }

  await vi.waitUntil(isHealthy, { timeout: START_MS, interval: 200 }).catch(async (cause) => {
    await stop();
    throw new Error(`LocalStack did not start:\n${lastWords}`, { cause });
  });
  return { url, stop };
}

/** Uses the LocalStack at `AWS_ENDPOINT_URL`, or starts one. DynamoDB is dynalite's unless it has an address too. */
export function useLocalStack(): Endpoints {
  const given = (url?: string) => (url ? async () => ({ url, stop: async () => {} }) : undefined);
  const { AWS_ENDPOINT_URL, AWS_ENDPOINT_URL_DYNAMODB } = process.env;
  return useEmulators(given(AWS_ENDPOINT_URL) ?? startLocalStack, given(AWS_ENDPOINT_URL_DYNAMODB));
}
