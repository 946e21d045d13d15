import { rememberLast } from '../../base/remember-last.js';

/** One layer after another looks at a request's URL, so they share one parse. The result must not be changed. */
export const parsedUrl: (url: string) => Readonly<URL> | null = rememberLast((url: string) => URL.parse(url));

/** Throws if it is no URL. */
export const urlOf = ({ url }: { url: string }): Readonly<URL> => parsedUrl(url) ?? new URL(url);
