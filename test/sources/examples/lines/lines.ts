import { statusFailure } from '../../../../shared/base/failures.js';
import { bodyChunks } from '../../../../shared/base/http.js';
import type { SourceRecord } from '../../../../shared/base/records/identify.js';
import type { ReadContext, Source } from '../../../../shared/sources/source.js';

/** Each line of a text file is a record. With `details`, the line is a link, and the record gains that page's text. */
export function linesSource({ url, details }: { url: string; details: boolean }): Source {
  async function recordOf(line: string, { fetch }: ReadContext): Promise<SourceRecord> {
    if (!details) return { key: line, value: { line } };
    const page = await fetch({ url: new URL(line, url).href, method: 'GET', headers: {} });
    if (page.status !== 200) throw statusFailure(page);
    return { key: line, value: { line, detail: page.body.toString() } };
  }

  return {
    traits: { origins: [new URL(url).origin] },
    open: () => [{ identity: url, url, depth: 0 }],
    request: (task) => ({ url: task.url, method: 'GET', headers: {}, stream: { maxBytes: 2 ** 32 } }),
    async read(_task, response, _walk, context) {
      if (response.status !== 200) throw statusFailure(response);
      const decoder = new TextDecoder();
      let rest = '';
      for await (const chunk of bodyChunks(response)) {
        const lines = decoder.decode(chunk, { stream: true }).split('\n');
        lines[0] = rest + lines[0];
        rest = lines.pop() ?? '';
        await context.emit(await Promise.all(lines.filter(Boolean).map((line) => recordOf(line, context))));
      }
      return { records: rest ? [await recordOf(rest, context)] : [], tasks: [] };
    },
  };
}
