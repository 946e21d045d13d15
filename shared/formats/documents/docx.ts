import mammoth from 'mammoth';
import { pageReader, type Rule } from '../html/page.js';
import { fields } from '../html/schema.js';
import type { DocumentText } from './protocol.js';

const STYLES = ["p[style-name='Title'] => h1:fresh"];

const RULE: Rule = {
  fields: fields.parse({ title: 'h1', markdown: { css: 'body', type: 'markdown' } }),
  allowEmpty: true,
};

/** The document becomes HTML, and then Markdown as a page does, so headings, lists, tables and links are kept. */
export async function docxText(body: Buffer, url: string): Promise<DocumentText> {
  // Images are left unread. One with no `src` gives no Markdown.
  const convertImage = mammoth.images.imgElement(async () => ({ src: '' }));
  const { value: html } = await mammoth.convertToHtml({ buffer: body }, { styleMap: STYLES, convertImage });
  const read = await pageReader({ rules: [RULE], links: false, timeZone: 'UTC' });
  const { title, markdown } = read({ html, url, encoding: 'utf-8' }, [RULE]).extractions[0]?.records[0] ?? {};
  return {
    title: typeof title === 'string' ? title : null,
    description: null,
    markdown: typeof markdown === 'string' ? markdown : '',
  };
}
