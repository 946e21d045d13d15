import { PutBucketVersioningCommand, S3Client } from '@aws-sdk/client-s3';
import { storeContract } from '../store/backends/contract/store.js';
import { awsStore } from '../support/stores.js';
import { useLocalStack } from './localstack.js';

useLocalStack();

storeContract(async () => {
  const store = await awsStore();
  // LocalStack overwrites an object's bytes before it refuses a conditional copy, unless the bucket keeps versions.
  const versioning = { Bucket: store.location.bucket, VersioningConfiguration: { Status: 'Enabled' as const } };
  await new S3Client().send(new PutBucketVersioningCommand(versioning));
  return store;
});
