import { Duration, RemovalPolicy, type Size, Validations } from 'aws-cdk-lib';
import { PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { Architecture, Code, Function as LambdaFunction, RecursiveLoop, Runtime } from 'aws-cdk-lib/aws-lambda';
import { LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';

export interface HandlerProps {
  description: string;
  /** The folder of its bundle. */
  code: string;
  timeout: Duration;
  memorySize: number;
  /** By default arm64, which costs less. */
  architecture?: Architecture;
  ephemeralStorageSize?: Size;
  environment: Record<string, string>;
  key: IKey | undefined;
  logRetentionMs: number | undefined;
  /** Whether it feeds the queue that invokes it. Lambda otherwise stops such a chain at about 16 messages. */
  recursive: boolean;
}

/** CloudWatch takes only certain numbers of days, so this gives the next one up. */
function retentionOf(ms: number | undefined): RetentionDays {
  if (ms === undefined) return RetentionDays.ONE_MONTH;
  const choices = Object.values(RetentionDays).filter((days) => typeof days === 'number');
  return Math.min(...choices.filter((days) => days >= ms / Duration.days(1).toMilliseconds()));
}

/** A function, its logs, and a role that starts with nothing but those logs and the key. */
export class Handler extends Construct {
  readonly function: LambdaFunction;
  readonly role: Role;

  constructor(scope: Construct, id: string, props: HandlerProps) {
    super(scope, id);
    const logGroup = new LogGroup(this, 'Logs', {
      retention: retentionOf(props.logRetentionMs),
      removalPolicy: RemovalPolicy.DESTROY,
    });
    this.role = new Role(this, 'Role', { assumedBy: new ServicePrincipal('lambda.amazonaws.com') });
    logGroup.grantWrite(this.role);
    props.key?.grant(this.role, 'kms:Decrypt', 'kms:GenerateDataKey');
    // No concurrency is reserved: on an account whose limit is 10, reserving any fails the deploy.
    this.function = new LambdaFunction(this, 'Function', {
      description: props.description,
      runtime: Runtime.NODEJS_24_X,
      architecture: props.architecture ?? Architecture.ARM_64,
      ephemeralStorageSize: props.ephemeralStorageSize,
      code: Code.fromAsset(props.code),
      handler: 'index.handler',
      timeout: props.timeout,
      memorySize: props.memorySize,
      environment: props.environment,
      recursiveLoop: props.recursive ? RecursiveLoop.ALLOW : undefined,
      role: this.role,
      logGroup,
    });
    Validations.of(this.function).acknowledge({
      id: 'AwsSolutions-L1',
      reason: 'The runtime is pinned, so that it changes with a release of Weir and not with one of the CDK.',
    });
  }

  allow(actions: string[], resources: string[]): void {
    if (resources.length > 0) this.role.addToPrincipalPolicy(new PolicyStatement({ actions, resources }));
  }
}
