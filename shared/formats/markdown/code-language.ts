// The language that a page names for a code block. Nothing is guessed from the code.
import { type Element, isTag } from 'domhandler';
import { type Content, elementsIn, hasClass, parentElement } from './content.js';

/** Classes of the `<pre>` or `<code>` itself. */
const OWN_CLASSES = [
  /(?:^|\s)lang(?:uage)?[-:](\S+)/, // The HTML standard, Prism, highlight.js, Prettify, Crayon
  /(?:^|\s)brush:\s*([^\s;]+)/, // SyntaxHighlighter, MDN
  /(?:^|\s)sourceCode\s+(?!numberSource)(\S+)/, // Pandoc
  /(?:^|\s)(?:src|gatsby-code)-(\S+)/, // Org mode, Gatsby
  /^code (\S+) literal-block/, // Docutils
  /^(rust) rust-example/, // rustdoc
  /^(?:hljs|highlight) ([a-z\d+#]+)$/, // highlight.js before version 11, Rouge
  /^([a-z\d+#]+) hljs$/,
];
/** Classes of an element around it. */
const WRAPPER_CLASSES = [
  /(?:^|\s)(?:language|mw-highlight-lang)-(\S+)/, // MkDocs, Jekyll, Docusaurus, VitePress, MediaWiki
  /(?:^|\s)highlight-(?:source|text)-([^\s-]+)/, // GitHub
  /^(?:highlight|syntaxhighlighter)\s+(?:nogutter\s+)?([a-z\d+#]+)\s*$/, // Hexo, SyntaxHighlighter
];
const SPHINX_CLASS = /(?:^|\s)highlight-(\S+)/;
const ATTRIBUTES = ['data-language', 'data-lang', 'data-code-language', 'data-tagsearch-lang'];
const NO_LANGUAGE = /^(default|none|nohighlight|notranslate|undefined|null|auto|hljs|code|highlight|en(-\w+)?)$/;
const MAX_WRAPPERS = 6;
/** A wrapper holds the code, and perhaps a title and some buttons. */
const MAX_WRAPPER_CHILDREN = 12;

/** Gives `''` if the page names none. */
export function languageOf({ step }: Content, block: Element): string {
  const inner = elementsIn(block, step).filter(({ name }) => name === 'code' || name === 'pre');
  const names = [...inner.slice(0, 4).reverse(), block].flatMap((element) => namesOn(element, OWN_CLASSES));
  let wrapper = block.name === 'table' ? block : parentElement(block);
  for (let level = 0; wrapper && isWrapper(wrapper) && level < MAX_WRAPPERS; level++) {
    step(wrapper.attribs.class?.length);
    const holdsPygments = wrapper.children.some((child) => isTag(child) && hasClass(child, /^highlight(table)?(\s|$)/));
    names.push(...namesOn(wrapper, holdsPygments ? [...WRAPPER_CLASSES, SPHINX_CLASS] : WRAPPER_CLASSES));
    wrapper = parentElement(wrapper);
  }
  // GitHub's API puts it in `lang`, where two letters are more likely to name a human language.
  if (/^(\w{3,}|js|ts|sh|go|py|rb|c|r)$/.test(block.attribs.lang ?? '')) names.push(block.attribs.lang);
  return (
    names
      .map((name) => /^[\w+#.-]{1,32}(?![\w+#.-])/.exec(name ?? '')?.[0].toLowerCase())
      .find((name) => name && !NO_LANGUAGE.test(name)) ?? ''
  );
}

const namesOn = ({ attribs }: Element, classes: RegExp[]): (string | undefined)[] => [
  ...(attribs.class ? classes.map((pattern) => pattern.exec(attribs.class as string)?.[1]) : []),
  ...ATTRIBUTES.map((name) => attribs[name]),
];

const isWrapper = ({ name, children }: Element): boolean =>
  !/^(html|body|main|article|section)$/.test(name) &&
  children.length <= MAX_WRAPPER_CHILDREN &&
  !children.some((child) => isTag(child) && /^(p|h[1-3])$/.test(child.name));
