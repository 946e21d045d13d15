import * as z from 'zod';
import type { ReadForms } from '../../base/forms.js';
import type { HttpRequest, Send } from '../../base/http.js';
import type { Redactor } from '../../base/options/source-options.js';
import type { RowStore } from '../../store/change-row.js';
import type { Worker } from '../../store/ports/store.js';
import type { Wrap } from '../layer.js';

export interface AuthContext {
  /** The source's name. */
  source: string;
  /** The origins that may be sent the source's credentials. */
  origins: readonly string[];
  /** With a `worker`, the lease of one that is known to be dead is taken over at once. */
  store: RowStore & { worker?: Worker | undefined };
  /** Teach it any secret that is learnt or derived at run time. */
  redactor: Redactor;
  /** For the type's own requests, as to a token endpoint. They are paced, and carry none of the source's credentials. */
  fetch: Send;
  /** Those of the source's `headers` that may go to this URL. */
  headersFor(url: string): Record<string, string>;
  loadFormReader(): Promise<ReadForms>;
}

/** All that Weir knows of one value of `auth.type`. */
export interface AuthType<Schema extends z.ZodObject = z.ZodObject> {
  /** Its keys, with a literal `type`. */
  schema: Schema;
  /** The keys that hold a credential. Their values are masked, and `weir deploy` keeps them out of the template. */
  secretKeys: readonly string[];
  /** Adds the credentials. It sees only requests to the source's own origins. */
  layer(auth: z.output<Schema>, context: AuthContext): Wrap;
  /** Whether it learns something that must not be lost, so that even `weir preview` has to open the store. */
  needsStore?(auth: z.output<Schema>): boolean;
  /** Whether it keeps a session in cookies, which a link to sign out would end. */
  hasSession?(auth: z.output<Schema>): boolean;
  /** The URLs that it calls. Their hosts count as named in the config, and so may be private. */
  urls?(auth: z.output<Schema>): string[];
  /** Each `user:password` that it may send in base64, so that this spelling is masked too. */
  logins?(auth: z.output<Schema>): string[];
  /** The query parameter that it adds, which is taken out of the links that a server gives. */
  queryParam?(auth: z.output<Schema>): string | undefined;
}

/** Infers the type of `auth` from the schema. */
export function defineAuthType<Schema extends z.ZodObject>(type: AuthType<Schema>): AuthType<Schema> {
  return type;
}

/** Fields of a form or a query. A number or a boolean is sent as its text. */
export const formFields: z.ZodType<Record<string, string>, Record<string, string | number | boolean>> = z.record(
  z.string().min(1),
  z.union([z.string(), z.number(), z.boolean()]).transform(String),
);

/** Loads a layer's code at its first request, so that a config which does not use the type never imports it. */
export function lazyLayer(load: () => Promise<Wrap>): Wrap {
  let loaded: Promise<Wrap> | undefined;
  return (next, attempt) => {
    let send: Send | undefined;
    return async (request) => {
      loaded ??= load();
      send ??= (await loaded)(next, attempt);
      return send(request);
    };
  };
}

export function withHeader(request: HttpRequest, name: string, value: string): HttpRequest {
  return { ...request, headers: { ...request.headers, [name]: value } };
}
