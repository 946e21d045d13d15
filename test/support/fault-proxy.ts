// A proxy in front of the emulators, which records each AWS call and makes chosen ones go wrong as AWS's can.
import { request as httpRequest, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import type { Endpoints } from './emulators.js';
import { serve } from './origin.js';

// biome-ignore lint/suspicious/noExplicitAny: each operation has its own shape
type Json = any;

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer | string;
}

export interface AwsCall {
  /** As the API names it: `PutItem`, `CopyObject`. */
  operation: string;
  url: URL;
  body: Buffer;
  /** The parsed body, for all but S3. */
  input: Json;
  /** Passes the call on to the emulator, with another input if one is given. */
  forward(input?: Json): Promise<Reply>;
  response: ServerResponse;
}

/** Gives the reply to send, or nothing if it has dealt with the connection itself. */
export type Fault = (call: AwsCall) => Promise<Reply | undefined> | Reply | undefined;

export const jsonReply = (body: Json, status = 200): Reply => ({ status, headers: {}, body: JSON.stringify(body) });
export const xmlReply = (body: string, status = 200): Reply => ({ status, headers: {}, body });
export const jsonOf = ({ body }: Reply): Json => JSON.parse(body.toString());

export const jsonError =
  (type: string, status = 400): Fault =>
  () =>
    jsonReply({ __type: type, message: type }, status);
export const s3Error =
  (code: string, status: number): Fault =>
  () =>
    xmlReply(`<Error><Code>${code}</Code></Error>`, status);
export const silence: Fault = () => undefined;

/** The call takes effect, and its caller never hears. */
export const loseReply: Fault = async ({ forward, response }) => {
  await forward();
  response.destroy();
};

/** Sends the headers and half the body, and then nothing more or, with `reset`, a reset. */
export function halfReply({ reset }: { reset: boolean }): Fault {
  return async ({ forward, response }) => {
    const { status, headers, body } = await forward();
    response.writeHead(status, headers).write(body.slice(0, body.length / 2), () => reset && response.destroy());
  };
}

function operationOf({ method, headers }: IncomingMessage, url: URL): string {
  const target = headers['x-amz-target'];
  if (target) return String(target).replace(/.*\./, '');
  if (method === 'PUT') return headers['x-amz-copy-source'] ? 'CopyObject' : 'PutObject';
  if (method === 'POST') return 'DeleteObjects';
  return url.searchParams.has('list-type') ? 'ListObjectsV2' : 'GetObject';
}

function relay(endpoint: string, { url, method, headers: given }: IncomingMessage, body: Buffer): Promise<Reply> {
  const { expect: _, ...headers } = { ...given, 'content-length': String(body.length) };
  return new Promise((resolve, reject) => {
    httpRequest(endpoint + url, { method, headers }, (reply) => {
      buffer(reply).then((body) => resolve({ status: reply.statusCode ?? 0, headers: reply.headers, body }), reject);
    })
      .on('error', reject)
      .end(body);
  });
}

export type FaultProxy = Awaited<ReturnType<typeof faultProxy>>;

export async function faultProxy(endpoints: Endpoints) {
  const calls: AwsCall[] = [];
  const faults: { operation: string; fault: Fault; left: number }[] = [];

  async function pass(request: IncomingMessage, response: ServerResponse, url: URL): Promise<void> {
    const body = await buffer(request);
    const target = String(request.headers['x-amz-target'] ?? '');
    const endpoint = target.startsWith('DynamoDB') ? endpoints.dynamodb : endpoints.others;
    const call: AwsCall = {
      operation: operationOf(request, url),
      url,
      body,
      input: target && JSON.parse(body.toString()),
      forward: (input) => relay(endpoint, request, input ? Buffer.from(JSON.stringify(input)) : body),
      response,
    };
    calls.push(call);
    const due = faults.find(({ operation, left }) => [call.operation, '*'].includes(operation) && left > 0);
    if (due) due.left--;
    const reply = await (due ? due.fault(call) : call.forward());
    if (reply) response.writeHead(reply.status, reply.headers).end(reply.body);
  }

  const { url } = await serve((request, response, url) => pass(request, response, url).catch(() => response.destroy()));
  return {
    url,
    calls,
    callsOf: (operation: string) => calls.filter((call) => call.operation === operation),
    /** Applies the fault to the next calls of an operation, or with `*` of any. */
    inject: (operation: string, fault: Fault, times = 1) => void faults.push({ operation, fault, left: times }),
  };
}
