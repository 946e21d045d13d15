import * as z from 'zod';
import { headers, httpUrl, oneOrMore } from './values.js';

export const notify = z.strictObject({
  url: httpUrl.refine(
    (url) => !/^\w+:\/\/[^/?#]*@/.test(url),
    'a user name and password go in `notify.headers`, as an Authorization header',
  ),
  headers: headers.default({}),
  on: oneOrMore(z.enum(['problem', 'recovered', 'run']))
    .refine((events) => events.length > 0, 'name at least one of problem, recovered and run, or write `notify: null`')
    .default(['problem', 'recovered']),
});

export type Notify = z.output<typeof notify>;
export type NotifyEvent = Notify['on'][number];
