// What the HTML standard's tree construction needs to know of each tag name.
import { html } from 'parse5';
import { interned } from './names.js';

const NAMES = {
  block:
    'address article aside blockquote center details dialog dir div dl fieldset figcaption figure footer header ' +
    'hgroup main menu nav ol search section summary ul',
  p: 'p',
  pre: 'pre listing',
  heading: 'h1 h2 h3 h4 h5 h6',
  item: 'li',
  definition: 'dd dt',
  formatting: 'a b big code em font i nobr s small strike strong tt u',
  void: 'area br embed image img input keygen wbr',
  parameter: 'param source track',
  metadata: 'base basefont bgsound link meta',
  hr: 'hr',
  raw: 'iframe noembed noframes noscript script style textarea title',
  form: 'form',
  button: 'button',
  object: 'applet marquee object',
  select: 'select',
  option: 'optgroup option',
  annotation: 'rb rp rt rtc',
  table: 'table',
  section: 'tbody tfoot thead',
  row: 'tr',
  cell: 'td th',
  caption: 'caption',
  colgroup: 'colgroup',
  col: 'col',
  foreignRoot: 'math svg',
  template: 'template',
  outline: 'html head body',
  rare: 'frame frameset plaintext xmp',
};

/** Tags of one role are built into the tree alike. `foreign` is SVG or MathML, and a `holder` is such an element for HTML. */
export type Role = keyof typeof NAMES | 'inline' | 'foreign' | 'holder';

export interface Tag {
  name: string;
  role: Role;
  /** The standard's category, which stops the search for an inline element to close. */
  special: boolean;
  /** An end tag within it cannot close an element outside it. */
  walls: boolean;
  /** Part of a table's frame, where other content would be moved to before the table. */
  frames: boolean;
  /** It means something only within a table. */
  tabular: boolean;
  /** Formatting from outside it is not opened again within it, nor the other way round. */
  isolates: boolean;
}

const WALLS = new Set<Role>(['object', 'table', 'cell', 'caption', 'template', 'holder']);
const ISOLATES = new Set<Role>(['object', 'cell', 'caption', 'template']);
const FRAMES = new Set<Role>(['table', 'section', 'row', 'colgroup']);
const TABULAR = new Set<Role>(['section', 'row', 'cell', 'caption', 'colgroup', 'col']);

export function describeTag(name: string, role: Role): Tag {
  const isSpecial = role !== 'foreign' && html.SPECIAL_ELEMENTS[html.NS.HTML].has(html.getTagID(name));
  return {
    // After one name that is not interned, V8 would recompile every rule to compare names letter by letter.
    name: interned(name),
    role,
    special: isSpecial || role === 'holder',
    walls: WALLS.has(role),
    frames: FRAMES.has(role),
    tabular: TABULAR.has(role),
    isolates: ISOLATES.has(role),
  };
}

const TAGS = new Map<string, Tag>(
  Object.entries({ ...NAMES, inline: 'abbr cite label span sub sup time' }).flatMap(([role, names]) =>
    names.split(' ').map((name): [string, Tag] => [name, describeTag(name, role as Role)]),
  ),
);

export function lowerAscii(name: string): string {
  return /[A-Z]/.test(name) ? name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()) : name;
}

export function tagNamed(written: string): Tag {
  const known = TAGS.get(written);
  if (known) return known;
  const name = lowerAscii(written);
  return TAGS.get(name) ?? describeTag(name, 'inline');
}
