// Says which IAM actions each recorded call needs, and has a simulator judge them. A call that it does not know throws.
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { runSimulation } from '@cloud-copilot/iam-simulate';

/** A line of record-calls.cjs. */
export interface Call {
  /** A function's name, or the arguments of a command. */
  function?: string;
  command?: string[];
  /** Whether it was signed as a role that the caller had assumed, as the CDK's calls are. */
  isAssumed: boolean;
  service: string;
  operation?: string;
  method: string;
  path: string;
  copySource?: string;
  names: {
    TableName?: string;
    IndexName?: string;
    Tables?: string[];
    QueueUrl?: string;
    Name?: string;
    SecretId?: string;
    Path?: string;
    StackName?: string;
    RoleArn?: string;
    Keys?: string[];
    Events?: { EventBusName: string; Source: string; DetailType: string }[];
  };
}

export interface Statement {
  Effect: string;
  Action: string | string[];
  Resource: string | string[];
  Condition?: unknown;
}

export interface Place {
  account: string;
  region: string;
}

/** An action, the ARN that it is done to, and the values of its condition keys. */
type Need = [action: string, resource: string, keys?: Record<string, string | string[]>];

export async function readCalls(folder: string): Promise<Call[]> {
  const files = await Promise.all((await readdir(folder)).map((name) => readFile(join(folder, name), 'utf8')));
  return files.flatMap((text) => text.split('\n').slice(0, -1)).map((line) => JSON.parse(line));
}

export function distinctNeeds(calls: Call[], place: Place): Need[] {
  const needs = calls.flatMap((call) => needsOf(call, place));
  return [...new Map(needs.map((need) => [JSON.stringify(need), need])).values()];
}

export async function denied(needs: Need[], statements: Statement[]): Promise<Need[]> {
  const allowed = await Promise.all(needs.map((need) => isAllowed(need, statements)));
  return needs.filter((_, at) => !allowed[at]);
}

/** The statements with one action taken away. */
export function without(action: string, statements: Statement[]): Statement[] {
  return statements
    .map((statement) => ({ ...statement, Action: [statement.Action].flat().filter((other) => other !== action) }))
    .filter(({ Action }) => Action.length > 0);
}

function needsOf(call: Call, { account, region }: Place): Need[] {
  const { service, operation = '', names } = call;
  const arn = (resource: string) => `arn:aws:${service}:${region}:${account}:${resource}`;
  const action = `${service}:${operation}`;
  switch (service) {
    case 'dynamodb': {
      const index = names.IndexName ? `/index/${names.IndexName}` : '';
      return (names.Tables ?? [names.TableName]).map((table) => [action, arn(`table/${table}${index}`)]);
    }
    case 'sqs':
      return [[action.replace(/Batch$/, ''), arn(`${names.QueueUrl?.split('/').at(-1)}`)]];
    case 'ssm':
      return [[action, arn(`parameter/${(names.Name ?? names.Path)?.replace(/^\//, '')}`)]];
    case 'secretsmanager':
      return [[action, arn(`secret:${names.SecretId}-AbCdEf`)]];
    case 'events':
      return (names.Events ?? []).map(({ EventBusName, Source, DetailType }) => [
        action,
        arn(`event-bus/${EventBusName}`),
        { 'events:source': [Source], 'events:detail-type': [DetailType] },
      ]);
    case 'lambda':
      if (!call.path.endsWith('/invocations')) throw new Error(`Teach needsOf what ${call.path} needs`);
      return [['lambda:InvokeFunction', arn(`function:${call.path.split('/').at(-2)}`)]];
    case 'cloudformation':
      return [[action, arn(`stack/${names.StackName}/id`)]];
    case 'sts':
      // Asking who one is needs no permission.
      return operation === 'GetCallerIdentity' ? [] : [[action, `${names.RoleArn}`]];
    case 's3':
      return needsOfS3(call);
    default:
      throw new Error(`Teach needsOf what ${action} needs`);
  }
}

function needsOfS3({ method, path, copySource, names }: Call): Need[] {
  // No policy looks deeper than a prefix's folders, so thousands of objects are judged as a few.
  const arn = (location: string) =>
    `arn:aws:s3:::${decodeURIComponent(location).split('/').filter(Boolean).slice(0, 5).join('/')}`;
  const { pathname, searchParams } = new URL(path, 'http://s3');
  const operation = searchParams.get('x-id');
  const bucket = arn(pathname.split('/')[1]);
  // The renderer's messages have random names, and their readers take a 403 for an absent key.
  if (pathname.split('/')[2] === 'mail') return [[`s3:${operation}`, `${bucket}/mail/message`]];
  if (searchParams.has('list-type')) return [['s3:ListBucket', bucket]];
  if (searchParams.has('versions')) return [['s3:ListBucketVersions', bucket]];
  if (names.Keys) return names.Keys.map((key) => ['s3:DeleteObject', arn(`${pathname}/${key}`)]);
  if (operation === 'PutObject' || operation === 'DeleteObject') return [[`s3:${operation}`, arn(pathname)]];
  if (searchParams.has('uploads') || searchParams.has('uploadId'))
    return [[method === 'DELETE' ? 's3:AbortMultipartUpload' : 's3:PutObject', arn(pathname)]];
  // A reader who may not list the bucket is told 403 of an absent key, and Weir must be told 404.
  const read = (location: string): Need[] => [
    ['s3:GetObject', arn(location)],
    ['s3:ListBucket', bucket],
  ];
  if (operation === 'GetObject' || method === 'HEAD') return read(pathname);
  if (copySource) return [['s3:PutObject', arn(pathname)], ...read(copySource)];
  throw new Error(`Teach needsOfS3 what ${method} ${path} needs`);
}

async function isAllowed([action, resource, keys]: Need, statements: Statement[]) {
  const accountId = resource.split(':')[4] || '000000000000';
  const simulated = await runSimulation(
    {
      request: {
        principal: `arn:aws:iam::${accountId}:role/caller`,
        action,
        resource: { resource, accountId },
        // Emulators speak plain HTTP, where AWS is reached over TLS.
        contextVariables: { 'aws:SecureTransport': 'true', ...keys },
      },
      identityPolicies: [{ name: 'judged', policy: { Version: '2012-10-17', Statement: statements } }],
      serviceControlPolicies: [],
      resourceControlPolicies: [],
    },
    {},
  );
  if (simulated.resultType === 'error')
    throw new Error(`${action} on ${resource}: ${JSON.stringify(simulated.errors)}`);
  return simulated.overallResult === 'Allowed';
}
