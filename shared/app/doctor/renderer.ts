import { messageOf } from '../../base/errors.js';
import { Postponed } from '../../base/failures.js';
import type { Redactor } from '../../base/options/source-options.js';
import type { AnswerRequest, Renderer } from '../../net/browser/renderer.js';
import type { Probe, Verdict } from './probe.js';

/** Long enough for a cold start, which unpacks the browser. */
const TRIAL_MS = 120_000;

/** The second request goes to another origin, which does not allow it. */
const PAGE = `<!doctype html><body><script>
  const read = (url) => fetch(url).then((response) => response.text(), () => 'refused');
  Promise.all([read('/data'), read('https://other.invalid/data')]).then((texts) => {
    document.body.innerHTML = '<h1>' + texts.join(', ') + '</h1>';
  });
</script>`;

const answer: AnswerRequest = async ({ kind }) => ({
  status: 200,
  headers: [['content-type', kind === 'start' ? 'text/html' : 'text/plain']],
  body: btoa(kind === 'start' ? PAGE : 'read'),
});

const REMEDY =
  'See the CloudWatch log group with RendererLogs in its name. A fetcher in aws.vpc must be able to reach Lambda and S3.';

/** Renders a page that is made up here, so no request leaves the fetcher. */
export function rendererProbe(renderer: Renderer, endpoint: string | undefined, redactor: Redactor): Probe {
  const steps = { waitFor: 'h1', scroll: false, timeoutMs: 30_000, graceMs: 3_000, maxChars: 10_000 };
  const visitor = { userAgent: undefined, timeZone: 'UTC', cookies: [] };
  const job = { url: 'https://doctor.invalid/', group: `doctor ${Boolean(endpoint)}`, endpoint, ...steps, ...visitor };

  async function run(): Promise<Verdict | string> {
    try {
      const { html } = await renderer.render(job, answer, AbortSignal.timeout(TRIAL_MS));
      if (html.includes('<h1>read, refused</h1>')) return 'It rendered a page, with web security on.';
      const isInsecure = html.includes('<h1>read, read</h1>');
      const message = isInsecure ? "The browser's web security is off." : "A page's script did not get its data.";
      return { status: 'failed', message };
    } catch (error) {
      const status = error instanceof Postponed ? 'warning' : 'failed';
      return { status, message: redactor.text(messageOf(error)), remedy: REMEDY };
    }
  }

  return { subject: endpoint ? redactor.text(new URL(endpoint).origin) : "the renderer function's Chromium", run };
}
