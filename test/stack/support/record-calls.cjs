// Preloaded into every function. It notes each signed request as it goes out, and changes nothing in it.
const { appendFileSync } = require('node:fs');
const { ClientRequest } = require('node:http');
const { join } = require('node:path');

const { end } = ClientRequest.prototype;
const NAMING = ['TableName', 'IndexName', 'QueueUrl', 'Name', 'SecretId'];

/** Only what names a resource, and none of the data. */
function namesIn(body) {
  if (body.startsWith('<')) return { Keys: [...body.matchAll(/<Key>(.*?)<\/Key>/g)].map(([, key]) => key) };
  const input = JSON.parse(body);
  return {
    ...Object.fromEntries(NAMING.map((name) => [name, input[name]])),
    Events: input.Entries?.map(({ EventBusName, Source, DetailType }) => ({ EventBusName, Source, DetailType })),
    Tables: input.RequestItems && Object.keys(input.RequestItems),
  };
}

ClientRequest.prototype.end = function (body, ...rest) {
  const service = /^AWS4.*?\/([\w-]+)\/aws4_request/.exec(this.getHeader('authorization') ?? '')?.[1];
  if (service) {
    const target = this.getHeader('x-amz-target');
    const call = {
      function: process.env.AWS_LAMBDA_FUNCTION_NAME,
      service,
      operation: target?.split('.').at(-1),
      method: this.method,
      path: this.path,
      copySource: this.getHeader('x-amz-copy-source'),
      names: target || /[?&]delete\b/.test(this.path) ? namesIn(Buffer.from(body).toString()) : {},
    };
    appendFileSync(join(process.env.WEIR_TEST_CALLS, `${process.pid}.jsonl`), `${JSON.stringify(call)}\n`);
  }
  return end.call(this, body, ...rest);
};
