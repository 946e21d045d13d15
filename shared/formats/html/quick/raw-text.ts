// Finds the end of an element whose content is only text, such as <script>.
const ENDS = new Map<string, RegExp>();

/** What counts in a script, after a `<!--` in it, and after a `<script>` in that. */
const IN_SCRIPT = /<(?:!(?=--)|\/script[\t\n\f />])/iy;
const IN_COMMENT = /-->|<\/?script[\t\n\f />]/gi;
const IN_INNER_SCRIPT = /-->|<\/script[\t\n\f />]/gi;

const BANG = 33;
const SLASH = 47;

/** Where its end tag starts, or else the page's end. */
export function endOfRawText(html: string, from: number, name: string): number {
  if (name === 'script') return endOfScript(html, from);
  const pattern = ENDS.get(name) ?? new RegExp(`</${name}[\\t\\n\\f />]`, 'iy');
  ENDS.set(name, pattern);
  // Scripts and styles are half of a page, and `indexOf` goes over them several times as fast as a pattern.
  for (let at = html.indexOf('<', from); at >= 0; at = html.indexOf('<', at + 1)) {
    pattern.lastIndex = at;
    if (pattern.test(html)) return at;
  }
  return html.length;
}

function endOfScript(html: string, from: number): number {
  for (let at = html.indexOf('<', from); at >= 0; at = html.indexOf('<', at + 1)) {
    const next = html.charCodeAt(at + 1);
    IN_SCRIPT.lastIndex = at;
    if ((next !== SLASH && next !== BANG) || !IN_SCRIPT.test(html)) continue;
    if (next === BANG) at = endOfComment(html, at + 2);
    if (html[at] !== '-') return at;
  }
  return html.length;
}

/** Where a script's `<!--` ends: at a `-->`, at the script's own end tag, or at the page's end. */
function endOfComment(html: string, from: number): number {
  let pattern = IN_COMMENT;
  for (let at = from; ; ) {
    pattern.lastIndex = at;
    const found = pattern.exec(html);
    if (!found) return html.length;
    if (found[0] === '-->' || (pattern === IN_COMMENT && found[0][1] === '/')) return found.index;
    at = pattern.lastIndex;
    pattern = pattern === IN_COMMENT ? IN_INNER_SCRIPT : IN_COMMENT;
  }
}
