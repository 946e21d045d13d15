// Preloaded into every function and command. It notes each signed request as it goes out, and changes nothing in it.
const { appendFileSync } = require('node:fs');
const { ClientRequest } = require('node:http');
const { join } = require('node:path');

const { end } = ClientRequest.prototype;
const NAMING = ['TableName', 'IndexName', 'QueueUrl', 'Name', 'SecretId', 'Path', 'StackName', 'RoleArn'];

/** Only what names a resource, and none of the data. */
function namesIn(body) {
  if (body.startsWith('<')) return { Keys: [...body.matchAll(/<Key>(.*?)<\/Key>/g)].map(([, key]) => key) };
  const input = body.startsWith('{') ? JSON.parse(body) : Object.fromEntries(new URLSearchParams(body));
  return {
    ...Object.fromEntries(NAMING.map((name) => [name, input[name]])),
    Events: input.Entries?.map(({ EventBusName, Source, DetailType }) => ({ EventBusName, Source, DetailType })),
    Tables: input.RequestItems && Object.keys(input.RequestItems),
  };
}

ClientRequest.prototype.end = function (body, ...rest) {
  const [, keyId, service] = /^AWS4.*?Credential=(\w+).*?\/([\w-]+)\/aws4_request/.exec(this.getHeader('authorization') ?? '') ?? [];
  if (service) {
    const target = this.getHeader('x-amz-target');
    // STS and CloudFormation take a form, which names the operation.
    const isForm = String(this.getHeader('content-type')).includes('x-www-form-urlencoded');
    const text = target || isForm || /[?&]delete\b/.test(this.path) ? Buffer.from(body).toString() : undefined;
    const call = {
      function: process.env.AWS_LAMBDA_FUNCTION_NAME,
      command: process.env.AWS_LAMBDA_FUNCTION_NAME ? undefined : process.argv.slice(2),
      isAssumed: keyId !== process.env.AWS_ACCESS_KEY_ID,
      service,
      operation: isForm ? new URLSearchParams(text).get('Action') : target?.split('.').at(-1),
      method: this.method,
      path: this.path,
      copySource: this.getHeader('x-amz-copy-source'),
      names: text ? namesIn(text) : {},
    };
    appendFileSync(join(process.env.WEIR_TEST_CALLS, `${process.pid}.jsonl`), `${JSON.stringify(call)}\n`);
  }
  return end.call(this, body, ...rest);
};
