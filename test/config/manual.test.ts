import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { commonOptions } from '../../shared/config/common.js';
import { loadConfigFile } from '../../shared/config/load.js';
import { resolve } from '../support/config.js';
import { createProject } from '../support/project.js';

const page = (name: string) => readFileSync(`docs/${name}.md`, 'utf8');

test.each(['getting-started', 'config'])('each config in %s.md is valid', async (name) => {
  const blocks = [...page(name).matchAll(/```(yaml|ts)\n(.*?)```/gs)];
  expect(blocks).not.toEqual([]);
  for (const [, format, text] of blocks) {
    const project = createProject();
    project.write(`weir.config.${format}`, text);
    const { raw } = await loadConfigFile(undefined, project.dir);
    expect(await resolve(raw, { '${env:ORDERS_TOKEN}': 'token' })).toMatchObject({ name: 'shop' });
  }
});

test('config.md has every key that all sources share', () => {
  expect(Object.keys(commonOptions).filter((key) => !page('config').includes(`\`${key}\``))).toEqual([]);
});
