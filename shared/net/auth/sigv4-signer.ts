// Signs requests with AWS Signature Version 4, using the credentials that the AWS SDK finds for this process.
import { createHash, createHmac } from 'node:crypto';
// biome-ignore lint/style/noRestrictedImports: it finds credentials and calls no store, and only `sigv4` loads this file
import { defaultProvider } from '@aws-sdk/credential-provider-node';
import { SignatureV4 } from '@smithy/signature-v4';
import { messageOf } from '../../base/errors.js';
import { Failure } from '../../base/failures.js';
import type { Layer } from '../../base/http.js';
import type { AuthContext } from './auth-type.js';

/** Node's SHA-256 and HMAC, in the shape that the signer takes. */
class Sha256 {
  readonly #hash: { update(data: Uint8Array): unknown; digest(): Buffer };

  constructor(secret?: unknown) {
    this.#hash = secret === undefined ? createHash('sha256') : createHmac('sha256', secret as string | Uint8Array);
  }

  update(data: unknown): void {
    this.#hash.update(data as Uint8Array);
  }

  async digest(): Promise<Uint8Array> {
    return this.#hash.digest();
  }
}

/** Other headers are left unsigned, since a proxy or a later layer may change them. */
const SIGNED_HEADER = /^(content-type|x-amz-.+)$/;

/** S3 signs a key with all but letters, digits and `-._~/` escaped once, in upper case, however it was sent. */
function s3Path(pathname: string): string {
  return pathname.replace(/%[\da-f]{2}|[^\w.~/-]/gi, (found) => {
    const code = found.length === 1 ? found.charCodeAt(0) : Number.parseInt(found.slice(1), 16);
    const char = String.fromCharCode(code);
    return /[\w.~/-]/.test(char) ? char : `%${code.toString(16).toUpperCase().padStart(2, '0')}`;
  });
}

export function signingLayer(
  { service, region }: { service: string; region: string },
  { store, redactor }: AuthContext,
): Layer {
  const findCredentials = defaultProvider();
  const isS3 = service === 's3';
  const signer = new SignatureV4({
    service,
    region,
    sha256: Sha256,
    uriEscapePath: !isS3,
    async credentials() {
      const found = await findCredentials().catch((error: unknown) => {
        const advice = 'Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.';
        throw new Failure('fatal', `\`auth.type: sigv4\` found no AWS credentials (${messageOf(error)}). ${advice}`);
      });
      for (const secret of [found.secretAccessKey, found.sessionToken]) if (secret) redactor.learn(secret);
      return found;
    },
  });

  return (next) => async (request) => {
    const url = new URL(request.url);
    // Services differ on whether a `+` in a query is a space, and agree on `%20`.
    url.search = url.search.replaceAll('+', '%20');
    if (isS3) url.pathname = s3Path(url.pathname);
    const { protocol, hostname, host, pathname, searchParams } = url;
    const toSign = Object.entries(request.headers).filter(([name]) => SIGNED_HEADER.test(name));
    const signed = await signer.sign(
      {
        method: request.method,
        protocol,
        hostname,
        path: pathname,
        query: Object.fromEntries([...new Set(searchParams.keys())].map((name) => [name, searchParams.getAll(name)])),
        headers: { ...Object.fromEntries(toSign), host: request.headers.host ?? host },
        body: request.body,
      },
      { signingDate: new Date(store.clock.now()) },
    );
    const response = await next({ ...request, url: url.href, headers: { ...request.headers, ...signed.headers } });
    return { ...response, url: request.url };
  };
}
