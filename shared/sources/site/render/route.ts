/**
 * The part of a URL's fragment that names a page of a scripted site, as in `/#/guide` or `/#!/guide`. It is empty for
 * the home route, and for a fragment that only names a place on a page.
 */
export function routeOf({ hash }: URL): string {
  return /^#!?\/[^#]+|^#![^/#][^#]*/.exec(hash)?.[0] ?? '';
}
