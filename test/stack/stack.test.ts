// One deployment serves every test here, so they run in order: deploy, the cases, the audits, destroy, deploy again.
import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import { DescribeTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { type Handler, type Origin, serve } from '../support/origin.js';
import { deniedToCommands } from './support/command-policies.js';
import { createDeployment, type Deployment } from './support/deployment.js';
import { emulatorForFile } from './support/emulator.js';
import { describeFunctions, logLines, statementsOf, templateOf } from './support/functions.js';
import { type Call, denied, distinctNeeds, readCalls, without } from './support/policy-check.js';
import type { PreparedCase, StackCase } from './support/stack-case.js';

const cases = Object.values(import.meta.glob<StackCase>('./cases/*.ts', { eager: true, import: 'default' }));
const prepared = new Map<StackCase, PreparedCase>();
const origins: Origin[] = [];
const suite = emulatorForFile();
let stack: Deployment;
/** What the functions had called when the deploy, which ends with the doctor, was over. */
let firstCalls: Call[];
let unbootstrapped: Awaited<ReturnType<Deployment['weir']>> | undefined;

async function serveForSuite(handler: Handler) {
  const origin = await serve(handler, { keepOpen: true });
  origins.push(origin);
  return origin;
}

/** A case counts only the requests of its own runs, and not those of the doctor. */
function forgetHits() {
  for (const { hits } of origins) hits.length = 0;
}

beforeAll(async () => {
  const { scratch, emulator } = suite;
  for (const each of cases) if (!each.missing) prepared.set(each, await each.prepare(serveForSuite));
  const all = (part: 'sources' | 'env' | 'destinations') =>
    Object.assign({}, ...[...prepared.values()].map((each) => each[part]));
  stack = await createDeployment(scratch, emulator, all('sources'), all('env'), all('destinations'));
  if (emulator.isOwn) unbootstrapped = await stack.weir(['deploy'], stack.secrets);
  await stack.deploy();
  firstCalls = await readCalls(emulator.callsFolder);
  forgetHits();
});

afterEach(async ({ task }) => {
  if (task.result?.state !== 'fail') return;
  const lines = await logLines(stack.deployed.stack).catch(() => []);
  console.error(
    `The functions logged:\n${lines
      .filter((line) => /ERROR|WARN|Error:/.test(line))
      .slice(-8)
      .join('\n')}`,
  );
});

afterAll(() => Promise.all([...origins, ...prepared.values()].map((each) => each.close?.())));

describe('weir deploy', () => {
  test('prints the bootstrap command when it may not run it', ({ skip }) => {
    skip(!unbootstrapped, 'this emulator may be bootstrapped already');
    expect(unbootstrapped?.code).toBe(2);
    expect(unbootstrapped?.stderr).toContain(`npx aws-cdk bootstrap aws://${stack.deployed.account}/us-east-1`);
  });

  test('copies ${env:} values to SecureStrings', async () => {
    const copies = Object.entries(await stack.envCopies());
    const byName = copies.map(([path, value]) => [/^env\/\w+\/(\w+)$/.exec(path)?.[1], value]);
    expect(byName.sort()).toEqual(Object.entries(stack.secrets).sort());
  });
});

describe('the deployed stack', () => {
  for (const each of cases.toSorted((a, b) => Number(a.alone ?? false) - Number(b.alone ?? false))) {
    test(each.title, { timeout: 600_000, concurrent: !each.alone }, async (context) => {
      context.skip(Boolean(each.missing) && !process.env.CI, each.missing);
      expect(each.missing).toBeUndefined();
      if (each.alone) forgetHits();
      await prepared.get(each)?.check(stack, context.expect.poll);
    });
  }
});

describe('after those runs', () => {
  async function audits() {
    const calls = await readCalls(stack.emulator.callsFolder);
    const functions = await describeFunctions(stack.deployed.stack);
    expect(functions).toHaveLength(3);
    return Promise.all(
      functions.map(async ({ FunctionName, Role, Description }) => ({
        isRenderer: Description?.startsWith('Renders'),
        isFetcher: FunctionName === stack.deployed.fetcher,
        needs: distinctNeeds(
          calls.filter((call) => call.function === FunctionName),
          stack.deployed,
        ),
        statements: await statementsOf(Role),
      })),
    );
  }

  test("every call that a handler made is allowed by its role's policy", async () => {
    for (const { needs, statements } of await audits()) {
      expect(needs.length).toBeGreaterThan(0);
      expect(await denied(needs, statements)).toEqual([]);
    }
  });

  test('the renderer may do nothing that the fetcher did to the store, the queues or the secrets', async () => {
    const all = await audits();
    const { statements = [] } = all.find(({ isRenderer }) => isRenderer) ?? {};
    const { needs = [] } = all.find(({ isFetcher }) => isFetcher) ?? {};
    const [, messages] = needs.find(([, arn]) => arn.endsWith('/mail/message')) ?? [];
    const others = needs.filter(([, arn]) => arn !== messages);
    others.push(['s3:ListBucket', `${messages?.split('/')[0]}`]);
    expect(others.map(([action]) => action)).toEqual(
      expect.arrayContaining(['dynamodb:GetItem', 's3:GetObject', 'sqs:SendMessage', 'ssm:GetParameter']),
    );
    expect(await denied(others, statements)).toEqual(others);
    expect(await denied([['s3:GetObject', `${messages}`]], statements)).toEqual([]);
  });

  test('the doctor tried every action that the fetcher has used since, on the same resources', async () => {
    const kindsOf = (calls: Call[]) => {
      const own = calls.filter((call) => call.function === stack.deployed.fetcher);
      return distinctNeeds(own, stack.deployed).map(([action, arn]) =>
        // Each deploy copies the secrets to a folder of its own.
        /^s3/.test(action) ? action : `${action} ${arn.replace(/\/env\/\w+\//, '/env/')}`,
      );
    };
    const tried = kindsOf(firstCalls);
    // An invocation that lasts takes further messages. Lambda's own pollers need the same two actions to invoke it at all.
    const used = kindsOf(await readCalls(stack.emulator.callsFolder)).filter(
      (kind) => !/^sqs:(Receive|Delete)Message /.test(kind),
    );
    expect(used.filter((kind) => !tried.includes(kind))).toEqual([]);
  });

  test('that check fails when any action on the store or the secrets is taken away, so none is spare', async () => {
    for (const { needs, statements, isRenderer } of await audits()) {
      const actions = new Set(statements.flatMap(({ Action }) => Action));
      // Lambda itself makes the calls to the logs, and those that read the queue.
      const own = [...actions].filter((action) =>
        /^(dynamodb|events|lambda|s3|ssm|secretsmanager):|^sqs:Send/.test(action),
      );
      const spare: string[] = [];
      // The actions on old versions are needed only in a versioned bucket, and this stack's is not one.
      for (const action of own.filter((name) => !/^s3:.*Version/.test(name))) {
        const uses = needs.filter(([needed]) => needed === action);
        if ((await denied(uses, without(action, statements))).length === 0) spare.push(action);
      }
      expect(own).toContain(isRenderer ? 's3:PutObject' : 'dynamodb:PutItem');
      expect(spare).toEqual([]);
    }
  });

  test('no secret is in the template, a log or an object', async () => {
    const StackName = stack.deployed.stack;
    const logs = await logLines(StackName);
    expect(logs.length).toBeGreaterThan(0);
    const everything = [JSON.stringify(await templateOf(StackName)), ...logs, ...(await stack.objects(''))].join('\n');
    expect(Object.values(stack.secrets).filter((secret) => everything.includes(secret))).toEqual([]);
  });
});

test('destroy keeps the table and the bucket, and a later deploy takes them up', async () => {
  const { stack: StackName, table, bucket } = stack.deployed;
  const rows = await stack.rows('shop');
  expect(rows).toHaveLength(20);

  expect(await stack.json(['destroy', '--yes'])).toMatchObject([{ destroyed: true, table, bucket }]);
  const describeStack = new CloudFormationClient().send(new DescribeStacksCommand({ StackName }));
  await expect(describeStack).rejects.toThrow(/does not exist/);
  expect(await stack.envCopies()).toEqual({});
  expect(await stack.rows('shop')).toEqual(rows);
  const { Table } = await new DynamoDBClient().send(new DescribeTableCommand({ TableName: table }));
  expect(Table?.TableStatus).toBe('ACTIVE');
  expect(await stack.weir(['runs', '--aws'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('not deployed'),
  });
  expect(await stack.json(['destroy', '--yes'])).toMatchObject([{ destroyed: false }]);

  await stack.deploy();
  expect(stack.deployed).toMatchObject({ table, bucket });
  // A new table would not know these records, and would write them again.
  expect(await stack.json(['run', 'shop', '--aws'])).toMatchObject([{ status: 'complete', successes: 20, rows: 0 }]);
  expect(await stack.json(['cat', 'shop', '--aws'])).toEqual(rows);
});

test('every call of every command is allowed by the policies in the manual', async () => {
  expect(await deniedToCommands(stack)).toEqual([]);
});

test.for([
  ['sqs:ReceiveMessage', 'reset'],
  ['lambda:InvokeFunction', 'doctor'],
  ['s3:GetObject', 'cat'],
])('that check fails if the manual omits %s, which `weir %s` needs', async ([action, command]) => {
  const refused = await deniedToCommands(stack, (statements) => without(action, statements));
  expect(refused).toContainEqual(expect.stringContaining(`weir ${command}: ${action} on `));
});
