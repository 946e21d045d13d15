// After a tag that is never closed, or a closing tag that was never opened, the parser loses every later entry without
// a word. This pairs the tags up, and counts the entries so that such a loss cannot go unseen.

const MARKUP =
  /<!\[CDATA\[[\s\S]*?(?:\]\]>|$)|<!--[\s\S]*?(?:-->|$)|<(\/?)([\w:.-]+)(?=[\s/>])[^<>"']*(?:(?:"[^"<]*"|'[^'<]*')[^<>"']*){0,100}>/g;
/** The parser takes what is inside these as it stands, HTML and all. */
const TEXT = /^(?:[\w-]+:)?(?:title|description|summary|content|encoded)$/;
/** An entry with text in one of these is one that the parser must give. */
const FIELD = /^(?:[\w-]+:)?(?:guid|id|link|title|description|summary)$/;
const STARTS_TEXT = /\s*(?:<!\[CDATA\[\s*)?[^\s<\]]/y;

interface Edit {
  from: number;
  to: number;
  text: string;
}

interface OpenTag {
  name: string;
  end: number;
  /** How many edits and entries there were when it opened. */
  edits: number;
  entries: number;
}

export interface Balanced {
  xml: string;
  entries: number;
}

/** `xml` starts with its root element. */
export function balance(xml: string): Balanced {
  const prefix = /^<([\w-]+:)/.exec(xml)?.[1]?.toLowerCase() ?? '';
  const entryNames = ['item', 'entry', `${prefix}entry`];
  const open: OpenTag[] = [];
  const depths = new Map<string, number>();
  const edits: Edit[] = [];
  let entries = 0;
  let uncounted = false;

  /**
   * Closes the innermost element, which has no closing tag. An entry is closed here, and any other element is made
   * empty.
   */
  function abandon({ name, end }: OpenTag, at: number): void {
    const isEntry = entryNames.includes(name);
    edits.push(isEntry ? { from: at, to: at, text: `</${name}>` } : { from: end - 1, to: end, text: '/>' });
  }

  function pop(): OpenTag {
    const tag = open.pop() as OpenTag;
    depths.set(tag.name, (depths.get(tag.name) ?? 1) - 1);
    return tag;
  }

  function opening(name: string, at: number, end: number): void {
    if (entryNames.includes(name)) {
      if (open.at(-1)?.name === name) abandon(pop(), at);
      uncounted = true;
    }
    STARTS_TEXT.lastIndex = end;
    if (uncounted && FIELD.test(name) && STARTS_TEXT.test(xml)) [entries, uncounted] = [entries + 1, false];
    open.push({ name, end, edits: edits.length, entries });
    depths.set(name, (depths.get(name) ?? 0) + 1);
  }

  function closing(name: string, at: number, end: number): void {
    let tag = depths.get(name) ? pop() : undefined;
    for (; tag && tag.name !== name; tag = pop()) abandon(tag, at);
    if (!tag) edits.push({ from: at, to: end, text: '' });
    else if (TEXT.test(name)) [edits.length, entries] = [tag.edits, tag.entries];
    if (entryNames.includes(name)) uncounted = false;
  }

  for (const { 0: tag, 1: slash, 2: name, index } of xml.matchAll(MARKUP)) {
    if (name !== undefined && !tag.endsWith('/>'))
      (slash ? closing : opening)(name.toLowerCase(), index, index + tag.length);
  }
  return { xml: edited(xml, edits), entries };
}

function edited(xml: string, edits: Edit[]): string {
  const sorted = edits.toSorted((a, b) => a.from - b.from);
  const parts = sorted.map(({ from, text }, at) => xml.slice(sorted[at - 1]?.to ?? 0, from) + text);
  return parts.join('') + xml.slice(sorted.at(-1)?.to ?? 0);
}
