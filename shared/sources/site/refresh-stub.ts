// A page that refreshes at once to another is a redirect, written for a server that cannot send one.

import { decodeText } from '../../base/decode-text.js';
import type { HttpResponse } from '../../base/http.js';
import { instantRefresh } from '../../formats/html/page.js';
import { declaredEncoding } from '../../net/wire/charset.js';
import { contentTypeOf, isHtml } from '../../net/wire/content-type.js';
import { isHttp, type Scope } from './scope.js';

/** Such a tag belongs in the head. Looking for it there first spares other pages a second parse. */
const HEAD_BYTES = 32_768;
const MAY_REFRESH = /http-equiv\s*=\s*["']?refresh/i;
/** A piece of `http-equiv` in every letter case. A head without one need not be made into text. */
const CLUES = ['-eq', '-eQ', '-Eq', '-EQ'].map((clue) => Buffer.from(clue));

function mayRefresh(head: Buffer): boolean {
  return CLUES.some((clue) => head.includes(clue)) && MAY_REFRESH.test(head.toString('latin1'));
}

export function stubTarget(response: HttpResponse, scope: Scope, forcedEncoding?: string): string | undefined {
  const { status, body, url } = response;
  if (status !== 200 || !mayRefresh(body.subarray(0, HEAD_BYTES))) return undefined;
  if (!isHtml(contentTypeOf(response), body)) return undefined;
  const encoding = forcedEncoding ?? declaredEncoding(response);
  const target = instantRefresh({ html: decodeText(body, encoding), url, encoding });
  return target && isHttp(target) && scope.identity(target) !== scope.identity(new URL(url)) ? target.href : undefined;
}
