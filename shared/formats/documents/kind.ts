import type { ResponseHead } from '../../base/http.js';
import { contentTypeOf } from '../../net/wire/content-type.js';
import { namedExtension } from '../../net/wire/named-extension.js';

export type DocumentKind = 'pdf' | 'docx';

const DOCX_TYPE = 'application/vnd.openxmlformats-officedocument.wordprocessingml.document';
/** Types that servers give to any download, and the one that they give to both of Word's formats. */
const VAGUE_TYPE = /^(application|binary)\/(octet-stream|(x-|force-)?download|zip|msword)$/;

export function documentKind(head: ResponseHead): DocumentKind | undefined {
  const { type } = contentTypeOf(head);
  if (type === 'application/pdf' || type === 'application/x-pdf') return 'pdf';
  if (type === DOCX_TYPE) return 'docx';
  const named = type === undefined || VAGUE_TYPE.test(type) ? namedExtension(head) : undefined;
  return named === 'pdf' || named === 'docx' ? named : undefined;
}
