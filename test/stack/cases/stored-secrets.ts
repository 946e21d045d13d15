import { randomUUID } from 'node:crypto';
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { expect } from 'vitest';
import { routes } from '../../support/origin.js';
import type { StackCase } from '../support/stack-case.js';

export default {
  title: 'the fetcher reads ${ssm:} and ${secret:} values',
  async prepare(serve) {
    const origin = await serve(routes({ '/': '<h1>members only</h1>' }));
    const name = `suite/${randomUUID()}`;
    await new SSMClient().send(new PutParameterCommand({ Name: `/${name}`, Value: 'from-ssm', Type: 'SecureString' }));
    await new SecretsManagerClient().send(new CreateSecretCommand({ Name: name, SecretString: 'from-the-manager' }));
    const headers = { 'x-api-key': `\${ssm:/${name}}`, cookie: `id=\${secret:${name}}` };
    return {
      sources: { members: { type: 'site', start: [origin.url], headers } },
      async check(stack) {
        await stack.json(['run', 'members', '--aws']);
        expect(origin.hits).toMatchObject([{ headers: { 'x-api-key': 'from-ssm', cookie: 'id=from-the-manager' } }]);
      },
    };
  },
} satisfies StackCase;
