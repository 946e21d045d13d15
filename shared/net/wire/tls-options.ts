// The `tls` key of a source. Its texts are parsed when the config is checked, so that a bad one fails no request.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import * as z from 'zod';
import { textOf } from '../../base/options/values.js';
import { pemText } from './pem.js';

function pem(expected: string, parse: (text: string) => unknown): z.ZodType<string, string> {
  return textOf(expected, (written) => {
    try {
      parse(pemText(written));
      return pemText(written);
    } catch {
      // `textOf` says what was expected, which is more than OpenSSL's message does.
      return undefined;
    }
  });
}

const certificates = pem('the text of a certificate in PEM', (text) => new X509Certificate(text));

export const tlsOptions = z
  .strictObject({
    ca: certificates.optional(),
    cert: certificates.optional(),
    key: pem('the text of a private key in PEM, with no passphrase', createPrivateKey).optional(),
  })
  .refine(({ cert, key }) => (cert === undefined) === (key === undefined), 'give both `cert` and `key`, or neither')
  .refine(({ cert, key }) => !cert || !key || new X509Certificate(cert).checkPrivateKey(createPrivateKey(key)), {
    path: ['key'],
    message: 'this is not the key of `cert`',
  });
