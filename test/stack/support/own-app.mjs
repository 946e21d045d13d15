// Someone's own CDK app with the bare construct in it, deployed as `cdk deploy` would.
import { Toolkit } from '@aws-cdk/toolkit-lib';
import { Weir } from '@weir-data/weir/cdk';
import { App, Stack } from 'aws-cdk-lib';

const toolkit = new Toolkit();
const assembly = await toolkit.fromAssemblyBuilder(async () => {
  const app = new App();
  new Weir(new Stack(app, process.argv[2]), 'Ingest');
  return app.synth();
});
await toolkit.deploy(assembly);
