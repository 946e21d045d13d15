// `documents: true`: a PDF or DOCX, which the rest of the source passes over as not HTML, gives the default record.
import { documentKind } from '../../formats/documents/kind.js';
import type { Source } from '../source.js';
import type { Scope } from './scope.js';
import type { SiteData } from './task.js';

export function withDocuments(source: Source<SiteData>, scope: Scope): Source<SiteData> {
  return {
    ...source,
    request(task, walk) {
      const request = source.request(task, walk);
      return {
        ...request,
        wantsBody: (head) => (request.wantsBody?.(head) ?? true) || (head.status < 300 && !!documentKind(head)),
      };
    },
    async read(task, response, walk, context) {
      const reading = await source.read(task, response, walk, context);
      // A detail's record must have the rule's fields, which a document cannot give.
      const kind = reading.counts?.notHtml && !task.data?.detail ? documentKind(response) : undefined;
      if (kind === undefined) return reading;
      const { readDocument } = await import('../../formats/documents/read-document.js');
      const url = scope.identity(new URL(response.url));
      const text = await readDocument({ kind, url, body: response.body }, context.stopping);
      return {
        records: [{ value: { url, ...text, jsonLd: [] }, key: url }],
        tasks: reading.tasks,
        owner: url,
        counts: { documents: 1, ...(text.markdown === '' && { documentsWithoutText: 1 }) },
        summary: { records: 1, links: 0 },
      };
    },
  };
}
