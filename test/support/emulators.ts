// Stand-ins for AWS on loopback: dynalite for DynamoDB, and fauxqs for SQS and S3.
import { once } from 'node:events';
import { devNull } from 'node:os';
import dynalite from 'dynalite';
import { buildApp } from 'fauxqs';
import { afterAll, beforeAll } from 'vitest';

export interface Emulator {
  url: string;
  stop(): Promise<void>;
}

/** Where a test's AWS calls go. */
export interface Endpoints {
  dynamodb: string;
  others: string;
}

export async function startDynalite(): Promise<Emulator> {
  const server = dynalite({ createTableMs: 0 });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    stop: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

export async function startFauxqs(): Promise<Emulator> {
  const app = buildApp({ logger: false });
  // fauxqs ignores If-None-Match on a write.
  app.addHook('preHandler', async (request, reply) => {
    if (request.method !== 'PUT' || request.headers['if-none-match'] !== '*') return;
    const { statusCode } = await app.inject({ method: 'HEAD', url: request.url });
    if (statusCode === 200) return reply.code(412).send('<Error><Code>PreconditionFailed</Code></Error>');
  });
  return { url: await app.listen({ host: '127.0.0.1', port: 0 }), stop: () => app.close() };
}

/** With these variables, no AWS client can find a real account. */
export function awsEnvironment({ dynamodb, others }: Endpoints): Record<string, string> {
  return {
    AWS_ENDPOINT_URL: others,
    AWS_ENDPOINT_URL_DYNAMODB: dynamodb,
    AWS_REGION: 'us-east-1',
    AWS_ACCESS_KEY_ID: 'test',
    AWS_SECRET_ACCESS_KEY: 'test',
    AWS_SESSION_TOKEN: '',
    AWS_PROFILE: '',
    AWS_CONFIG_FILE: devNull,
    AWS_SHARED_CREDENTIALS_FILE: devNull,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
  };
}

/**
 * Runs the emulators for the tests of this file, and points the environment at them. The endpoints are filled in
 * before the first test.
 */
export function useEmulators(startOthers = startFauxqs, startTable = startDynalite): Endpoints {
  const endpoints = { dynamodb: '', others: '' };
  const running: Emulator[] = [];
  beforeAll(async () => {
    for (const start of [startTable, startOthers]) running.push(await start());
    [endpoints.dynamodb, endpoints.others] = running.map(({ url }) => url);
    Object.assign(process.env, awsEnvironment(endpoints));
  });
  afterAll(() => Promise.all(running.map((emulator) => emulator.stop())));
  return endpoints;
}
