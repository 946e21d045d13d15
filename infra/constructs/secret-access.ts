// Lets the fetcher read the secrets that the config names, within IAM's limits on the size and number of policies.
import { ArnFormat, Stack } from 'aws-cdk-lib';
import { ManagedPolicy, PolicyStatement, type Role } from 'aws-cdk-lib/aws-iam';
import { digest } from '../../shared/base/digest.js';
import { UsageError } from '../../shared/base/errors.js';
import type { SecretRef } from '../../shared/base/secrets/references.js';
import type { ConfigOutline } from '../../shared/config/config.js';
import { stackName } from '../../shared/config/stack-name.js';
import { envParameterRoot } from '../names.js';

interface Grant {
  action: 'ssm:GetParameter' | 'secretsmanager:GetSecretValue';
  /** An ARN, or the name from which one is made. */
  name: string;
}

/** A role's own policy holds 10,240 characters. It also has the other grants, and in a canary those of two configs. */
const INLINE_CHARACTERS = 2_000;
/** A managed policy holds 6,144 characters, of which its frame takes under 300. */
const MANAGED_CHARACTERS = 5_800;
/** A role takes ten. While one canary replaces another, it has those of three configs. */
const MAX_POLICIES = 3;
/** What an ARN adds to a name in JSON, in the longest partition and region. */
const ARN_CHARACTERS = { 'ssm:GetParameter': 60, 'secretsmanager:GetSecretValue': 70 };

const sizeOf = ({ action, name }: Grant): number =>
  name.length + (name.startsWith('arn:') ? 3 : ARN_CHARACTERS[action]);

function grantsOf({ kind, name }: SecretRef): Grant[] {
  if (kind === 'env') return [];
  const isArn = name.startsWith('arn:');
  // A version or a label may follow a colon, and is no part of the ARN.
  if (kind === 'ssm') return [{ action: 'ssm:GetParameter', name: isArn ? name : name.replace(/^\/|:.*$/g, '') }];
  // An ARN may be given with or without its random ending.
  const names = isArn ? [name, `${name}-??????`] : [`${name}-??????`];
  return names.map((each) => ({ action: 'secretsmanager:GetSecretValue', name: each }));
}

function arnOf(stack: Stack, { action, name }: Grant): string {
  if (name.startsWith('arn:')) return name;
  const resource =
    action === 'ssm:GetParameter'
      ? { service: 'ssm', resource: 'parameter' }
      : { service: 'secretsmanager', resource: 'secret', arnFormat: ArnFormat.COLON_RESOURCE_NAME };
  return stack.formatArn({ ...resource, resourceName: name });
}

function statementsOf(stack: Stack, grants: Grant[]): PolicyStatement[] {
  return [...new Set(grants.map(({ action }) => action))].map((action) => {
    const resources = grants.filter((grant) => grant.action === action).map((grant) => arnOf(stack, grant));
    return new PolicyStatement({ actions: [action], resources });
  });
}

function inGroupsOf(characters: number, grants: Grant[]): Grant[][] {
  const groups: Grant[][] = [];
  let room = 0;
  for (const grant of grants) {
    if (sizeOf(grant) > room) {
      groups.push([]);
      room = characters;
    }
    groups.at(-1)?.push(grant);
    room -= sizeOf(grant);
  }
  return groups;
}

export function allowSecrets(role: Role, outline: ConfigOutline): void {
  const stack = Stack.of(role);
  const allowInline = (grants: Grant[]): void => {
    for (const statement of statementsOf(stack, grants)) role.addToPolicy(statement);
  };
  // The copies of every deploy, since the earlier code goes on reading its own while the stack changes.
  if (outline.secrets.some(({ kind }) => kind === 'env'))
    allowInline(grantsOf({ kind: 'ssm', name: `${envParameterRoot(stackName(outline))}*` }));

  const grants = outline.secrets.flatMap(grantsOf);
  if (inGroupsOf(INLINE_CHARACTERS, grants).length <= 1) {
    allowInline(grants);
    return;
  }
  const groups = inGroupsOf(MANAGED_CHARACTERS, grants);
  if (groups.length > MAX_POLICIES) {
    throw new UsageError(
      `The config names more \${ssm:} and \${secret:} values than a role's policies can list: ` +
        `${groups.slice(0, MAX_POLICIES).flat().length} of ${grants.length} fit. ` +
        'Write some as ${env:NAME}, which take no room there, or split the config.',
    );
  }
  // Each is named by its content, so a canary's stand beside the stable code's, and none changes under running code.
  for (const group of groups) {
    const id = `Secrets${digest(JSON.stringify(group)).slice(0, 12)}`;
    new ManagedPolicy(role, id, { roles: [role], statements: statementsOf(stack, group) });
  }
}
