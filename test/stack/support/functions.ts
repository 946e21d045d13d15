// What the emulator says of the deployed functions: their template, policies and logs.
import {
  CloudFormationClient,
  DescribeStackResourcesCommand,
  GetTemplateCommand,
} from '@aws-sdk/client-cloudformation';
import { CloudWatchLogsClient, paginateFilterLogEvents } from '@aws-sdk/client-cloudwatch-logs';
import { GetRolePolicyCommand, IAMClient, ListRolePoliciesCommand } from '@aws-sdk/client-iam';
import { GetAliasCommand, GetFunctionConfigurationCommand, InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { parse } from 'yaml';
import type { Statement } from './policy-check.js';

async function physicalIds(stack: string, type: string) {
  const { StackResources = [] } = await new CloudFormationClient().send(
    new DescribeStackResourcesCommand({ StackName: stack }),
  );
  return StackResources.filter(({ ResourceType }) => ResourceType === type).map((each) => `${each.PhysicalResourceId}`);
}

export async function describeFunctions(stack: string) {
  const names = await physicalIds(stack, 'AWS::Lambda::Function');
  const lambda = new LambdaClient();
  return Promise.all(names.map((FunctionName) => lambda.send(new GetFunctionConfigurationCommand({ FunctionName }))));
}

export async function templateOf(stack: string) {
  const { TemplateBody = '' } = await new CloudFormationClient().send(new GetTemplateCommand({ StackName: stack }));
  return parse(TemplateBody);
}

/** Does now what a source's deployed schedule would do at `time`, so that a test need not wait for a minute to turn. */
export async function fireSchedule(stack: string, source: string, time: string) {
  const resources = Object.values<{ Properties?: { Target?: { Input: string } } }>((await templateOf(stack)).Resources);
  const input = resources
    .flatMap(({ Properties }) => Properties?.Target?.Input ?? [])
    .find((text) => JSON.parse(text).source === source);
  const scheduler = (await describeFunctions(stack)).find(({ Description }) => Description?.includes('scheduled runs'));
  const Payload = input?.replace('<aws.scheduler.scheduled-time>', time);
  const answer = await new LambdaClient().send(new InvokeCommand({ FunctionName: scheduler?.FunctionName, Payload }));
  if (answer.FunctionError) throw new Error(`The scheduler failed: ${answer.Payload?.transformToString()}`);
}

export async function statementsOf(roleArn = ''): Promise<Statement[]> {
  const iam = new IAMClient();
  const RoleName = roleArn.split('/').at(-1);
  const { PolicyNames = [] } = await iam.send(new ListRolePoliciesCommand({ RoleName }));
  const policies = await Promise.all(
    PolicyNames.map((PolicyName) => iam.send(new GetRolePolicyCommand({ RoleName, PolicyName }))),
  );
  return policies.flatMap(({ PolicyDocument = '' }) => JSON.parse(decodeURIComponent(PolicyDocument)).Statement);
}

export async function logLines(stack: string) {
  const client = new CloudWatchLogsClient();
  const lines: string[] = [];
  for (const logGroupName of await physicalIds(stack, 'AWS::Logs::LogGroup')) {
    for await (const { events = [] } of paginateFilterLogEvents({ client }, { logGroupName })) {
      lines.push(...events.map(({ message = '' }) => message));
    }
  }
  return lines;
}

/** What the queue's mapping invokes. */
export async function liveAlias(stack: string) {
  const fetcher = (await describeFunctions(stack)).find(({ Description }) => Description?.startsWith('Fetches'));
  const alias = await new LambdaClient().send(
    new GetAliasCommand({ FunctionName: fetcher?.FunctionName, Name: 'live' }),
  );
  return {
    version: alias.FunctionVersion,
    weights: alias.RoutingConfig?.AdditionalVersionWeights ?? {},
    role: fetcher?.Role,
  };
}
