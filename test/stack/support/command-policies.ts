// Judges the calls that commands made against the policies that the manual gives for them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../infra/support/weir-command.js';
import type { Deployment } from './deployment.js';
import { type Call, denied, distinctNeeds, readCalls, type Statement } from './policy-check.js';

/** The commands for which docs/deploying.md says that read.json is enough. */
const READING = /^(status|runs|failed|shards|cat|export|cost|verify|cursor (show|history)|fields(?!.* --accept))\b/;

function policiesFor(command: string[]) {
  if (['deploy', 'destroy'].includes(command[0])) return ['deploy'];
  return READING.test(command.join(' ')) ? ['read'] : ['read', 'operate'];
}

function statementsOf(policy: string, { deployed }: Deployment): Statement[] {
  const lastPart = (url: string) => url.split('/').at(-1);
  const values = { ...deployed, queue: lastPart(deployed.queueUrl), deadLetters: lastPart(deployed.deadLetterUrl) };
  const text = readFileSync(join(ROOT, `docs/policies/${policy}.json`), 'utf8');
  return JSON.parse(text.replace(/<(\w+)>/g, (_, name) => values[name])).Statement;
}

/**
 * Left out are the calls of the CDK's own roles, a deploy that may bootstrap the account, a command with another
 * config, which may name another stack, and reading the config's secrets, which no fixed policy can name.
 */
function isJudged({ command, isAssumed, service, names }: Call) {
  const readsSecret = service === 'secretsmanager' || /^\/(?!weir\/|cdk-bootstrap\/)/.test(names.Name ?? '');
  if (!command || isAssumed || readsSecret || command.includes('--config')) return false;
  return !(command[0] === 'deploy' && command.includes('--yes'));
}

/** `change` is applied to each command's statements first. */
export async function deniedToCommands(stack: Deployment, change = (statements: Statement[]) => statements) {
  const calls = (await readCalls(stack.emulator.callsFolder)).filter(isJudged);
  if (calls.length === 0) throw new Error("No command's calls were recorded.");
  const kindOf = ({ command = [] }: Call) => [command[0], ...policiesFor(command)].join(' ');
  const refusals: string[] = [];
  for (const kind of new Set(calls.map(kindOf))) {
    const [name, ...policies] = kind.split(' ');
    const needs = distinctNeeds(
      calls.filter((call) => kindOf(call) === kind),
      stack.deployed,
    );
    const refused = await denied(needs, change(policies.flatMap((policy) => statementsOf(policy, stack))));
    refusals.push(...refused.map(([action, resource]) => `weir ${name}: ${action} on ${resource}`));
  }
  return refusals;
}
