// The archive, as read by a WARC library that shares no code with Weir.
import { hash, randomBytes } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { beforeAll, expect, test } from 'vitest';
import { HTML, redirect, reply } from '../support/origin.js';
import { createProject, jsonLines } from '../support/project.js';
import { installPinned, run } from '../support/python-emulator.js';
import { titledSite } from '../support/titled-site.js';

const LIST_RESPONSES = `
import hashlib, json, sys
from warcio.archiveiterator import ArchiveIterator
for path in sys.argv[1:]:
    for record in ArchiveIterator(open(path, 'rb'), check_digests='raise'):
        body = record.content_stream().read()
        if record.rec_type == 'response':
            url = record.rec_headers['WARC-Target-URI']
            print(json.dumps([url, int(record.http_headers.get_statuscode()), hashlib.sha256(body).hexdigest()]))
`;

let python: string;
beforeAll(async () => {
  const requirements = fileURLToPath(new URL('warcio-requirements.txt', import.meta.url));
  python = await installPinned('warcio', requirements, (prefix) => run('python3', '-m', 'venv', prefix));
});

test('warcio checks every digest and reads every body back, also after an erase', async () => {
  const image = Buffer.concat([Buffer.from('\r\n\r\nWARC/1.1\r\n'), randomBytes(200_000)]);
  const site = await titledSite(
    {
      zipped: reply(gzipSync('<h1>café</h1>'), { ...HTML, 'content-encoding': 'gzip' }),
      image: reply(image, { 'content-type': 'image/png' }),
      moved: redirect('/t/image'),
      gone: reply('no such page', {}, 404),
    },
    { archive: true },
  );
  const project = createProject({ sources: { s: site.source } });

  async function readBack() {
    const folder = join(project.dir, '.weir/archive/s');
    const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) =>
      name.endsWith('.warc.gz'),
    );
    const files = names.map((name) => join(folder, name));
    const { stdout } = await run(join(dirname(python), 'warcio'), 'check', '--verbose', ...files);
    expect(new Set(stdout.match(/digest \w+|no digest/g))).toEqual(new Set(['digest pass']));
    const responses = jsonLines((await run(python, '-c', LIST_RESPONSES, ...files)).stdout);
    return Object.fromEntries(responses.map(([url, ...facts]) => [url.replace(site.url, ''), facts]));
  }

  const others = {
    '/': [200, hash('sha256', String(site.table['/']))],
    '/t/image': [200, hash('sha256', image)],
    '/t/moved': [302, hash('sha256', '')],
    '/t/gone': [404, hash('sha256', 'no such page')],
  };
  await project.ok('run');
  expect(await readBack()).toEqual({ ...others, '/t/zipped': [200, hash('sha256', '<h1>café</h1>')] });
  await project.ok('erase', 's', `${site.url}/t/zipped`);
  expect(await readBack()).toEqual(others);
});
