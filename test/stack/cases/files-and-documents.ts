import { hash } from 'node:crypto';
import { expect } from 'vitest';
import { PDF, pdfOf } from '../../support/documents.js';
import { links, reply, routes } from '../../support/origin.js';
import type { StackCase } from '../support/stack-case.js';

const PHOTO = Buffer.alloc(2 ** 21, 3);

export default {
  title: 'a file field is stored in the bucket and erased from it, and a PDF gives its text',
  async prepare(serve) {
    const origin = await serve(
      routes({
        '/': `<h1>Desk</h1><img src="/desk.png">${links(['/care.pdf'])}`,
        '/desk.png': reply(PHOTO, { 'content-type': 'image/png' }),
        '/care.pdf': reply(pdfOf(['Oil it twice a year.']), PDF),
      }),
    );
    const extract = [{ fields: { photo: { css: 'img', type: 'file' } } }];
    return {
      sources: { papers: { type: 'site', start: `${origin.url}/`, documents: true, extract } },
      async check(stack) {
        expect(await stack.json(['run', 'papers', '--aws'])).toMatchObject([{ status: 'complete', inserts: 2 }]);
        const rows = await stack.rows('papers');
        const path = `files/papers/${hash('sha256', PHOTO)}.png`;
        expect(rows).toContainEqual(expect.objectContaining({ markdown: 'Oil it twice a year.' }));
        expect(rows).toContainEqual(expect.objectContaining({ photo: expect.objectContaining({ path }) }));
        expect(await stack.json(['verify', 'papers', '--aws'])).toMatchObject([{ ok: true }]);
        expect(await stack.objects('files/papers/')).toHaveLength(1);
        await stack.json(['erase', 'papers', `${origin.url}/`, '--yes', '--aws']);
        expect(await stack.objects('files/papers/')).toHaveLength(0);
      },
    };
  },
} satisfies StackCase;
