import type { ResponseHead } from '../../base/http.js';

const IN_DISPOSITION = /\bfilename\*?=[^;]{0,500}\.([a-z\d]{1,8})["' ]{0,3}(?:;|$)/i;

export function urlExtension(url: string): string | undefined {
  return /\.([a-z\d]{1,8})$/i.exec(new URL(url).pathname)?.[1]?.toLowerCase();
}

/** The extension of the name that a browser would save the response under, in lower case. */
export function namedExtension({ url, headers }: ResponseHead): string | undefined {
  return IN_DISPOSITION.exec(headers['content-disposition'] ?? '')?.[1]?.toLowerCase() ?? urlExtension(url);
}
