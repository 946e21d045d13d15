// A canary's template is the stable one with a second version of the fetcher. It carries both ways out, the stable
// and the new template whole, so ending a canary needs nothing but the stack, and only CloudFormation changes anything.
import { isDeepStrictEqual } from 'node:util';
import { gunzipSync, gzipSync } from 'node:zlib';
import { UsageError } from '../../../shared/base/errors.js';
import { leaves } from '../../../shared/base/tree.js';
import type { AwsOptions } from '../../../shared/config/aws.js';
import type { Terms } from './terms.js';

export interface Resource {
  Type: string;
  Properties?: Record<string, unknown>;
  Metadata?: Record<string, unknown>;
}

/** A template's resources by their logical ids. Weir's stack has nothing else but what the CDK adds to every one. */
export type Resources = Record<string, Resource>;

/** The settings that belong to the stack itself, and not to one of its resources. */
export type StackSettings = Pick<AwsOptions, 'qualifier' | 'tags'>;

/** What `weir deploy` notes of a config in its template. */
export interface Release {
  terms: Terms;
  /** Where its `${env:}` values are copied to, and their names. */
  env: { path: string; names: string[] };
  /** Lets a canary be ended without the config. */
  stack?: StackSettings;
}

export interface Canary {
  percent: number;
  stable: Resources;
  candidate: Resources;
}

// In the alias's metadata: CloudFormation ignores an update that changes only the template's own.
export const RELEASE_KEY = 'WeirRelease';
const CANARY_KEY = 'WeirCanary';

type Entry = [id: string, resource: Resource];

function fetcherParts(resources: Resources, type: string): Entry[] {
  return Object.entries(resources).filter(([id, { Type }]) => id.startsWith('WeirFetcher') && Type === `AWS::${type}`);
}

function needPart(resources: Resources, type: string): Entry {
  const [part] = fetcherParts(resources, type);
  if (!part) throw new Error(`The template's fetcher has no ${type}`);
  return part;
}

const noted = (resources: Resources, key: string): unknown =>
  fetcherParts(resources, 'Lambda::Alias')[0]?.[1].Metadata?.[key];

/** The release in a template: the stable one during a canary, and undefined if `weir deploy` did not write it. */
export function releaseOf(resources: Resources): Release | undefined {
  const json = noted(resources, RELEASE_KEY);
  return typeof json === 'string' ? JSON.parse(json) : undefined;
}

export function canaryOf(resources: Resources): Canary | undefined {
  const { packed } = (noted(resources, CANARY_KEY) ?? {}) as { packed?: string };
  return packed && JSON.parse(gunzipSync(Buffer.from(packed, 'base64')).toString());
}

/** The logical id of the one version of the fetcher that a template with no canary has. */
export function versionId(resources: Resources): string {
  return needPart(resources, 'Lambda::Version')[0];
}

function valuesAt(tree: unknown, isWanted: (path: readonly PropertyKey[]) => boolean): string[] {
  return [...leaves(tree)].filter(({ path }) => isWanted(path)).map(({ value }) => String(value));
}

/**
 * Compresses a template, since one may be at most 1 MB. Asset names stay readable, so that `cdk gc` keeps the assets.
 */
function pack(canary: Canary): object {
  const assets = new Set(valuesAt(canary, (path) => path.at(-1) === 'S3Key'));
  return { assets: [...assets], packed: gzipSync(JSON.stringify(canary)).toString('base64') };
}

/** Lambda splits traffic only between versions that have the same role, so that role may do what either needs. */
function jointPolicy({ stable, candidate }: Canary): Entry {
  const statementsOf = (resources: Resources): unknown[] =>
    (needPart(resources, 'IAM::Policy')[1].Properties as { PolicyDocument: { Statement: unknown[] } }).PolicyDocument
      .Statement;
  const [id, policy] = needPart(stable, 'IAM::Policy');
  const old = statementsOf(stable);
  const added = statementsOf(candidate).filter((statement) => !old.some((each) => isDeepStrictEqual(each, statement)));
  const PolicyDocument = { Version: '2012-10-17', Statement: [...old, ...added] };
  return [id, { ...policy, Properties: { ...policy.Properties, PolicyDocument } }];
}

function splitAlias(canary: Canary): Entry {
  const [id, alias] = needPart(canary.stable, 'Lambda::Alias');
  const weight = {
    FunctionVersion: { 'Fn::GetAtt': [versionId(canary.candidate), 'Version'] },
    FunctionWeight: canary.percent / 100,
  };
  const Properties = { ...alias.Properties, RoutingConfig: { AdditionalVersionWeights: [weight] } };
  return [id, { ...alias, Properties, Metadata: { ...alias.Metadata, [CANARY_KEY]: pack(canary) } }];
}

/** A later release of Weir may give the fetcher something that the deployed stack does not have. */
function refuseUnknownResources(fetcher: Entry[], { stable, candidate }: Canary): void {
  const named = new Set(valuesAt(fetcher, () => true));
  const isMissing = (id: string): boolean => named.has(id) && !(id in stable) && !fetcher.some(([own]) => own === id);
  const missing = Object.keys(candidate).filter(isMissing);
  if (missing.length === 0) return;
  throw new UsageError(`The new fetcher needs ${missing.join(', ')}, which the stack lacks. Deploy without --canary.`);
}

export function canaryResources(canary: Canary): Resources {
  const { stable, candidate } = canary;
  if (versionId(stable) === versionId(candidate)) {
    throw new UsageError('This code and config are the stable ones already, so a canary would have nothing to try.');
  }
  // The stable version keeps the code and the settings that it was published with.
  const fetcher = [
    needPart(candidate, 'Lambda::Function'),
    needPart(candidate, 'Lambda::Version'),
    jointPolicy(canary),
    ...fetcherParts(candidate, 'IAM::ManagedPolicy'),
  ];
  refuseUnknownResources(fetcher, canary);
  return { ...stable, ...Object.fromEntries([...fetcher, splitAlias(canary)]) };
}
