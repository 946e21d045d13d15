// The smallest PDF and DOCX files that hold a given text.
import { deflateSync } from 'node:zlib';
import { zipOf } from './zip.js';

export const PDF = { 'content-type': 'application/pdf' };
export const DOCX = { 'content-type': 'application/vnd.openxmlformats-officedocument.wordprocessingml.document' };

/** One page with this content stream, as in section 7.5 of ISO 32000. */
export function pdfWith(content: Buffer, title = ''): Buffer {
  const packed = deflateSync(content, { level: 1 }).toString('latin1');
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    '<< /Type /Pages /Kids [3 0 R] /Count 1 >>',
    '<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents 4 0 R /Resources << /Font << /F 5 0 R >> >> >>',
    `<< /Length ${packed.length} /Filter /FlateDecode >>\nstream\n${packed}\nendstream`,
    '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>',
    `<< /Title (${title}) >>`,
  ];
  let text = '%PDF-1.4\n';
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [i, object] of objects.entries()) {
    table += `${String(text.length).padStart(10, '0')} 00000 n \n`;
    text += `${i + 1} 0 obj\n${object}\nendobj\n`;
  }
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R /Info 6 0 R >>\nstartxref\n${text.length}\n%%EOF\n`;
  return Buffer.from(text + table + trailer, 'latin1');
}

/** An empty line leaves a gap. */
export const pdfOf = (lines: string[], title?: string): Buffer =>
  pdfWith(Buffer.from(`BT /F 12 Tf 14 TL 50 750 Td ${lines.map((line) => `(${line}) '`).join(' ')} ET`), title);

export const docxOf = (body: string): Buffer =>
  zipOf({
    'word/document.xml': `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>${body}</w:body></w:document>`,
  });

export const paragraph = (text: string, style?: string): string =>
  `<w:p>${style ? `<w:pPr><w:pStyle w:val="${style}"/></w:pPr>` : ''}<w:r><w:t>${text}</w:t></w:r></w:p>`;
