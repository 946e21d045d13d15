import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { GetObjectCommand, NoSuchKey, paginateListObjectsV2, S3Client } from '@aws-sdk/client-s3';
import { GetParametersByPathCommand, SSMClient } from '@aws-sdk/client-ssm';
import { expect } from 'vitest';
import { runWeir, toolEnvironment } from '../../infra/support/weir-command.js';
import type { StackEmulator } from './emulator.js';
import { fireSchedule } from './functions.js';

/** What `weir deploy --json` prints. */
export interface Deployed {
  stack: string;
  account: string;
  region: string;
  table: string;
  bucket: string;
  prefix: string;
  queueUrl: string;
  deadLetterUrl: string;
  fetcher: string;
}

export type Deployment = Awaited<ReturnType<typeof createDeployment>>;

function literal(value: unknown): string {
  if (typeof value === 'function') return String(value);
  if (Array.isArray(value)) return `[${value.map(literal)}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, inner]) => `${JSON.stringify(key)}: ${literal(inner)}`)}}`;
}

/** A project in a folder with no node_modules, as someone with a global install has it. */
export async function createDeployment(
  scratch: string,
  emulator: StackEmulator,
  sources: Record<string, object>,
  secrets: Record<string, string>,
  destinations: Record<string, object> = {},
) {
  const folder = join(scratch, 'project');
  await mkdir(folder);
  // An emulator that outlives this suite keeps each run's table.
  const head = { name: 'suite', aws: { stage: `t${Date.now().toString(36)}`, prefix: 'raw/weir' } };
  const configure = (wanted: Record<string, object>) =>
    writeFile(
      join(folder, 'weir.config.ts'),
      `import { defineConfig } from '@weir-data/weir';
      export default defineConfig(${literal({ ...head, sources: wanted, destinations })});`,
    );
  await configure(sources);
  const environment = toolEnvironment(emulator.url, scratch);
  const recording = {
    NODE_OPTIONS: `--require ${JSON.stringify(join(import.meta.dirname, 'record-calls.cjs'))}`,
    WEIR_TEST_CALLS: emulator.callsFolder,
  };
  const weir = (args: string[], env: Record<string, string> = {}) =>
    runWeir(args, folder, { ...environment, ...recording, ...env });
  const s3 = new S3Client({ forcePathStyle: true });
  const deployed = {} as Deployed;
  let deployNotes = '';

  /** Runs a command with `--json`, expects its exit code, and gives the lines that it printed. */
  async function json(args: string[], { code = 0, env = {} } = {}) {
    const result = await weir([...args, '--json'], env);
    expect(result.code, `weir ${args.join(' ')}\n${result.stdout}${result.stderr}`).toBe(code);
    if (args[0] === 'deploy') deployNotes ||= result.stderr;
    return result.stdout
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  }

  /** Every object below a folder of the store, unzipped. */
  async function objects(path: string) {
    const texts: string[] = [];
    const Bucket = deployed.bucket;
    for await (const page of paginateListObjectsV2({ client: s3 }, { Bucket, Prefix: deployed.prefix + path })) {
      for (const { Key } of page.Contents ?? []) {
        const object = await s3.send(new GetObjectCommand({ Bucket, Key })).catch((error) => {
          // A run that is open removes what it has staged.
          if (!(error instanceof NoSuchKey)) throw error;
        });
        if (!object?.Body) continue;
        const bytes = Buffer.from(await object.Body.transformToByteArray());
        texts.push((Key?.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString());
      }
    }
    return texts;
  }

  return {
    emulator,
    folder,
    configure,
    environment,
    /** For a command that goes on, and so cannot be run with `weir`. Its calls are recorded too. */
    commandEnvironment: { ...environment, ...recording },
    secrets,
    deployed,
    /** What the first deploy said on standard error. */
    deployNotes: () => deployNotes,
    weir,
    json,
    objects,
    fireSchedule: (source: string, time: string) => fireSchedule(deployed.stack, source, time),
    /** The copies of `${env:}` values, by their names below the stack's folder. */
    async envCopies() {
      const Path = `/weir/${deployed.stack}`;
      const read = new GetParametersByPathCommand({ Path, Recursive: true, WithDecryption: true });
      const { Parameters = [] } = await new SSMClient().send(read);
      const copies = Parameters.filter(({ Type }) => Type === 'SecureString');
      return Object.fromEntries(copies.map(({ Name = '', Value }) => [Name.slice(Path.length + 1), Value]));
    },
    async deploy(env: Record<string, string> = {}) {
      const [result] = await json(['deploy', '--yes'], { env: { ...secrets, ...env } });
      Object.assign(deployed, result);
    },
    /** A source's rows in `seq` order, read from its shards in S3 with none of Weir's code. */
    async rows(source: string) {
      const lines = (await objects(`data/${source}/`)).flatMap((text) => text.split('\n').filter(Boolean));
      return lines.map((line) => JSON.parse(line)).sort((a, b) => a._weir.seq - b._weir.seq);
    },
  };
}
