import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Weir } from '@weir-data/weir/cdk';
import { App, Aws, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { expect, test } from 'vitest';

import { SITE, scratch } from './support/scratch.js';

test('the construct takes a profile, variables and an env file, and lets the fetcher read `secrets`', () => {
  const config = {
    name: 'shop',
    vars: { region: '${env:SHOP_REGION}', team: 'none' },
    secrets: { key: '${env:SHOP_SIGNER}' },
    profiles: { dev: { secrets: { key: '${ssm:/dev/signer}' } } },
    sources: { s: { ...SITE, headers: { 'x-for': '${var:team} in ${var:region}' } } },
  };
  const folder = scratch({ 'weir.config.json': config, '.env': 'SHOP_REGION=north\nSHOP_SIGNER=a-signing-value' });
  const outdir = scratch();
  const stack = new Stack(new App({ outdir }), 'Mine');
  const props = { config: join(folder, 'weir.config.json'), vars: { team: 'sales' } };

  expect(new Weir(stack, 'Dev', { ...props, profile: 'dev' }).deployment).toBe('weir-shop-dev');
  const template = JSON.stringify(Template.fromStack(stack).toJSON());
  const modules = readdirSync(outdir, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('weir.config.mjs'))
    .map((name) => readFileSync(join(outdir, name), 'utf8'))
    .join();
  expect(template).toContain('parameter/dev/signer');
  expect(modules).toContain('sales in north');
  expect(template + modules).not.toContain('a-signing-value');

  expect(() => new Weir(stack, 'Main', props)).toThrow('uses ${env:SHOP_SIGNER}, and a template cannot carry a secret');
  expect(() => new Weir(stack, 'Token', { ...props, vars: { team: Aws.REGION } })).toThrow('vars.team is not known');
});
