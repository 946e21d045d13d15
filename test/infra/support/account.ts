import { text } from 'node:stream/consumers';
import { serve } from '../../support/origin.js';

/** An account that answers who it is and reads parameters, has no bucket and one busy stack, and notes any other call. */
export async function account(parameters: Record<string, string>) {
  const changes: string[] = [];
  const { url } = await serve(async (request, response) => {
    const body = await text(request);
    if (body.includes('Action=GetCallerIdentity')) {
      const result =
        '<GetCallerIdentityResult><Account>111122223333</Account><Arn>arn:aws:iam::111122223333:user/test</Arn></GetCallerIdentityResult>';
      return response.end(`<GetCallerIdentityResponse>${result}</GetCallerIdentityResponse>`);
    }
    if (body.includes('Action=AssumeRole'))
      return response.writeHead(403).end('<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>');
    if (body.includes('Action=DescribeStacks')) {
      const stacks = '<Stacks><member><StackStatus>UPDATE_IN_PROGRESS</StackStatus></member></Stacks>';
      const busy = `<DescribeStacksResponse><DescribeStacksResult>${stacks}</DescribeStacksResult></DescribeStacksResponse>`;
      if (body.includes('StackName=busy')) return response.end(busy);
      const name = new URLSearchParams(body).get('StackName');
      const error = `<Code>ValidationError</Code><Message>Stack with id ${name} does not exist</Message>`;
      return response.writeHead(400).end(`<ErrorResponse><Error>${error}</Error></ErrorResponse>`);
    }
    if (request.headers['x-amz-target'] === 'AmazonSSM.GetParameter') {
      const Value = parameters[JSON.parse(body).Name];
      const answer = Value ? { Parameter: { Value } } : { __type: 'ParameterNotFound' };
      return response.writeHead(Value ? 200 : 400).end(JSON.stringify(answer));
    }
    if (request.method !== 'HEAD') changes.push(body);
    return response.writeHead(404).end();
  });
  return { url, changes };
}
