// Sends `PutItem` with the SDK's signer and sockets, but past its middleware, which is two thirds of a call's CPU time.
// It tries once and explains nothing: whatever does not plainly succeed or fail its condition is left to the SDK.

import type { DynamoDBClient, PutItemInput } from '@aws-sdk/client-dynamodb';

type Request = Parameters<DynamoDBClient['config']['requestHandler']['handle']>[0];

/** Says whether the put's condition held. Gives `undefined` if that is unknown, and the put may then have taken effect. */
export type DirectPut = (input: PutItemInput) => Promise<boolean | undefined>;

/** Call this before the client's first call. Puts go to the address that the SDK chose for its latest one. */
export function directPut(client: DynamoDBClient): DirectPut {
  const { config } = client;
  let latest: Request | undefined;
  client.middlewareStack.add(
    (next) => (args) => {
      latest = args.request;
      return next(args);
    },
    { step: 'deserialize' },
  );

  async function send({ protocol, hostname, port, path, headers: sent }: Request, body: string) {
    const headers = {
      host: sent.host,
      'content-type': 'application/x-amz-json-1.0',
      'content-length': String(Buffer.byteLength(body)),
      'x-amz-target': 'DynamoDB_20120810.PutItem',
    };
    const request = { method: 'POST', protocol, hostname, port, path, headers, body };
    const signingDate = new Date(Date.now() + config.systemClockOffset);
    const { response } = await config.requestHandler.handle(
      await (await config.signer()).sign(request, { signingDate }),
    );
    return { status: response.statusCode, text: Buffer.from(await config.streamCollector(response.body)).toString() };
  }

  return async (input) => {
    if (latest === undefined) return undefined;
    try {
      const { status, text } = await send(latest, JSON.stringify(input));
      if (status === 200) return true;
      return /(^|#)ConditionalCheckFailedException$/.test(JSON.parse(text).__type) ? false : undefined;
    } catch {
      // The SDK meets the same fault, and retries or reports it.
      return undefined;
    }
  };
}
