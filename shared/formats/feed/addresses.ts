// Makes the addresses in an entry's HTML absolute, and leaves every other character as it was published.
import { decodeHTMLAttribute, escapeUTF8 } from 'entities';
import { QuoteType, Tokenizer } from 'htmlparser2';

const ADDRESS_ATTRIBUTES = new Set(['href', 'src', 'poster', 'cite', 'action', 'data', 'longdesc', 'xlink:href']);
/** One image of a `srcset`: what precedes its address, the address, and its descriptor or closing commas. */
const SRCSET_CANDIDATE = /([\s,]*)([^\s,](?:\S*[^\s,])?)?(,|[^,]*)/gy;

interface Attribute {
  name: string;
  /** Where its value lies, without the quotes. */
  from: number;
  to: number;
  quoted: boolean;
}

/** An element with an `xml:base` of its own. `depth` counts the open elements of its name, itself included. */
interface Scope {
  name: string;
  base: string;
  depth: number;
}

/** An address that is absolute already, or that cannot be resolved, stays as it is. */
export function absolute(address: string, base: string): string {
  return URL.canParse(address) ? address : (URL.parse(address, base)?.href ?? address);
}

/** `base` is the `xml:base` around the HTML. Without one, only what lies under an `xml:base` inside it is resolved. */
export function resolveAddresses(html: string, base: string | undefined, feedUrl: string): string {
  if (base === undefined && !html.includes('xml:base')) return html;
  const scopes: Scope[] = [];
  const parts: string[] = [];
  let copied = 0;
  let tag = '';
  let attributes: Attribute[] = [];
  const decoded = ({ from, to }: Attribute): string => decodeHTMLAttribute(html.slice(from, to));

  function rewrite(attribute: Attribute, against: string): void {
    const written = decoded(attribute);
    const resolved = resolveAttribute(attribute.name, written, against);
    if (resolved === written) return;
    const quote = attribute.quoted ? '' : '"';
    parts.push(html.slice(copied, attribute.from), quote, escapeUTF8(resolved), quote);
    copied = attribute.to;
  }

  function endOfOpeningTag(staysOpen: boolean): void {
    const outer = scopes.at(-1);
    const inherited = outer?.base ?? base;
    const own = attributes.find(({ name }) => name === 'xml:base');
    const against = own ? absolute(decoded(own), inherited ?? feedUrl) : inherited;
    if (against === undefined) return;
    for (const attribute of attributes) rewrite(attribute, against);
    if (staysOpen && own) scopes.push({ name: tag, base: against, depth: 1 });
    else if (staysOpen && outer?.name === tag) outer.depth++;
  }

  const nameAt = (from: number, to: number): string => html.slice(from, to).toLowerCase();
  const ignore = (): void => undefined;
  const tokenizer = new Tokenizer(
    { decodeEntities: false },
    {
      onopentagname(from, to) {
        [tag, attributes] = [nameAt(from, to), []];
      },
      onattribname: (from, to) => attributes.push({ name: nameAt(from, to), from: to, to, quoted: false }),
      onattribdata: (from, to) => Object.assign(attributes.at(-1) ?? {}, { from, to }),
      onattribend: (quote) => Object.assign(attributes.at(-1) ?? {}, { quoted: quote !== QuoteType.Unquoted }),
      onopentagend: () => endOfOpeningTag(true),
      onselfclosingtag: () => endOfOpeningTag(false),
      onclosetag(from, to) {
        const scope = scopes.at(-1);
        if (scope?.name === nameAt(from, to) && --scope.depth === 0) scopes.pop();
      },
      onattribentity: ignore,
      oncdata: ignore,
      oncomment: ignore,
      ondeclaration: ignore,
      onend: ignore,
      onprocessinginstruction: ignore,
      ontext: ignore,
      ontextentity: ignore,
    },
  );
  tokenizer.write(html);
  tokenizer.end();
  return parts.join('') + html.slice(copied);
}

function resolveAttribute(name: string, value: string, base: string): string {
  if (ADDRESS_ATTRIBUTES.has(name)) return value && absolute(value, base);
  if (name !== 'srcset') return value;
  return value.replace(
    SRCSET_CANDIDATE,
    (_all, before: string, address: string | undefined, after: string) =>
      before + (address ? absolute(address, base) : '') + after,
  );
}
