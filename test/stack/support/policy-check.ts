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
type Need = [action: string, resource: string, keys?: Record<string, string>];

/** Emulators speak plain HTTP, so this condition is taken as met. */
const OVER_TLS = JSON.stringify({ Bool: { 'aws:SecureTransport': 'true' } });

export async function readCalls(folder: string): Promise<Call[]> {
  const files = await Promise.all((await readdir(folder)).map((name) => readFile(join(folder, name), 'utf8')));
  return files.flatMap((text) => text.split('\n').slice(0, -1)).map((line) => JSON.parse(line));
}

export function distinctNeeds(calls: Call[], place: Place): Need[] {
  const needs = calls.flatMap((call) => needsOf(call, place));
  return [...new Map(needs.map((need) => [JSON.stringify(need), need])).values()];
}

export function denied(needs: Need[], statements: Statement[]): Need[] {
  return needs.filter((need) => !isAllowed(need, statements));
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
      return [[action, arn(`parameter/${names.Name?.replace(/^\//, '')}`)]];
    case 'secretsmanager':
      return [[action, arn(`secret:${names.SecretId}-AbCdEf`)]];
    case 'events':
      return (names.Events ?? []).map(({ EventBusName, Source, DetailType }) => [
        action,
        arn(`event-bus/${EventBusName}`),
        { 'events:source': Source, 'events:detail-type': DetailType },
      ]);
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

function isMet(condition: unknown, keys: Record<string, string>) {
  if (condition === undefined || JSON.stringify(condition) === OVER_TLS) return true;
  return Object.entries(condition as Record<string, Record<string, string[]>>).every(
    ([operator, allowed]) =>
      operator === 'ForAllValues:StringEquals' &&
      Object.entries(allowed).every(([key, values]) => values.includes(keys[key])),
  );
}

function isAllowed([action, resource, keys = {}]: Need, statements: Statement[]) {
  const fitting = statements.filter(({ Action, Resource }) => matches(Action, action) && matches(Resource, resource));
  return fitting.every(({ Effect }) => Effect === 'Allow') && fitting.some(({ Condition }) => isMet(Condition, keys));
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
