// Enough of IAM to judge a function's calls. Whatever it does not understand, it refuses.
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';

/** A line of record-calls.cjs. */
export interface Call {
  function: string;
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
    Keys?: string[];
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

/** An action, and the ARN that it is done to. */
type Need = [action: string, resource: string];

/** Emulators speak plain HTTP, so this is the one condition that is taken as met. */
const OVER_TLS = JSON.stringify({ Bool: { 'aws:SecureTransport': 'true' } });

export async function readCalls(folder: string): Promise<Call[]> {
  const files = await Promise.all((await readdir(folder)).map((name) => readFile(join(folder, name), 'utf8')));
  return files.flatMap((text) => text.split('\n').slice(0, -1)).map((line) => JSON.parse(line));
}

/** Each `action on resource` that the calls need and the statements do not allow, once. */
export function deniedCalls(calls: Call[], statements: Statement[], place: Place): string[] {
  const denied = calls.flatMap((call) => needsOf(call, place)).filter((need) => !isAllowed(need, statements));
  return [...new Set(denied.map((need) => need.join(' on ')))];
}

export function needsOf(call: Call, { account, region }: Place): Need[] {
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
      return [[action, arn(`parameter/${names.Name?.replace(/^\//, '')}`)]];
    case 'secretsmanager':
      return [[action, arn(`secret:${names.SecretId}-AbCdEf`)]];
    case 's3':
      return needsOfS3(call);
    default:
      throw new Error(`Teach needsOf what ${action} needs`);
  }
}

function needsOfS3({ method, path, copySource, names }: Call): Need[] {
  const arn = (location: string) => `arn:aws:s3:::${decodeURIComponent(location).replace(/^\/|\/$/g, '')}`;
  const { pathname, searchParams } = new URL(path, 'http://s3');
  const operation = searchParams.get('x-id');
  const bucket = arn(pathname.split('/')[1]);
  if (searchParams.has('list-type')) return [['s3:ListBucket', bucket]];
  if (names.Keys) return names.Keys.map((key) => ['s3:DeleteObject', `${bucket}/${key}`]);
  if (operation === 'PutObject' || operation === 'DeleteObject') return [[`s3:${operation}`, arn(pathname)]];
  // A reader who may not list the bucket is told 403 of an absent key, and Weir must be told 404.
  const read = (location: string): Need[] => [
    ['s3:GetObject', arn(location)],
    ['s3:ListBucket', bucket],
  ];
  if (operation === 'GetObject' || method === 'HEAD') return read(pathname);
  if (copySource) return [['s3:PutObject', arn(pathname)], ...read(copySource)];
  throw new Error(`Teach needsOfS3 what ${method} ${path} needs`);
}

function isAllowed([action, resource]: Need, statements: Statement[]) {
  const fitting = statements.filter(({ Action, Resource }) => matches(Action, action) && matches(Resource, resource));
  return (
    fitting.every(({ Effect }) => Effect === 'Allow') &&
    fitting.some(({ Condition }) => Condition === undefined || JSON.stringify(Condition) === OVER_TLS)
  );
}

function matches(patterns: string | string[], value: string) {
  return [patterns].flat().some((pattern) => {
    const source = pattern
      .replace(/[.+^${}()|[\]\\]/g, '\\$&')
      .replaceAll('*', '.*')
      .replaceAll('?', '.');
    return new RegExp(`^${source}$`).test(value);
  });
}
