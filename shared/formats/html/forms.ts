// Reads a page's forms, and builds what a browser would post for one (HTML, "Constructing the entry list").
import { percentEncodeAfterEncoding } from '@exodus/bytes/whatwg.js';
import { type Element, isTag, isText } from 'domhandler';
import { decodeText, encodingNamed } from '../../base/decode-text.js';
import type { FormPage, PageForm, ReadForms } from '../../base/forms.js';
import type { HttpResponse } from '../../base/http.js';
import { declaredEncoding } from '../../net/wire/charset.js';
import { contentTypeOf, isHtml } from '../../net/wire/content-type.js';
import { parseTree } from './parse-tree.js';
import { type ResolveUrl, urlResolver } from './resolve-url.js';
import { compileSelector } from './selector.js';
import { descendants, select, textOf, UNSHOWN } from './tree.js';

type Entry = [name: string, value: string];

const CONTROLS = new Set(['input', 'select', 'textarea', 'button']);
const NOT_FILLED_IN = new Set(['hidden', 'submit', 'image', 'button', 'reset', 'file']);
const NOT_PROSE = new Set([...UNSHOWN, 'head', 'a', 'form', 'nav', 'footer']);
/** The printable characters that a form's body escapes. */
const ESCAPED = ' !"#$%&\'()+,/:;<=>?@[\\]^`{|}~';

function typeOf({ name, attribs: { type } }: Element): string {
  return name === 'input' || name === 'button'
    ? (type?.toLowerCase() ?? (name === 'button' ? 'submit' : 'text'))
    : name;
}

function valuesOf(control: Element): string[] {
  const [type, { value, checked, multiple }] = [typeOf(control), control.attribs];
  if (type === 'checkbox' || type === 'radio') return checked === undefined ? [] : [value ?? 'on'];
  if (type === 'textarea') return [textOf(control)];
  if (type !== 'select') return type === 'hidden' || !NOT_FILLED_IN.has(type) ? [value ?? ''] : [];
  const options = descendants(control).filter(({ name }) => name === 'option');
  const selected = options.filter(({ attribs }) => attribs.selected !== undefined);
  const sent = multiple === undefined ? (selected.at(-1) ?? options[0] ?? []) : selected;
  return [sent].flat().map((option) => option.attribs.value ?? textOf(option).trim());
}

/** What pressing Enter adds: the first submit button. */
function buttonEntries(button: Element | undefined): Entry[] {
  const { name, value = '' } = button?.attribs ?? {};
  if (!button || !name) return [];
  return typeOf(button) === 'image' ? ['x', 'y'].map((axis): Entry => [`${name}.${axis}`, '0']) : [[name, value]];
}

function pageForm(
  form: Element,
  controls: Element[],
  page: { url: string; encoding: string; resolve: ResolveUrl },
): PageForm {
  const named = controls.filter(({ attribs }) => attribs.name);
  const namesOf = (some: Element[]): string[] => [...new Set(some.map(({ attribs }) => attribs.name as string))].sort();
  const button = controls.find((control) => ['submit', 'image'].includes(typeOf(control)));
  const written = (button?.attribs.formaction ?? form.attribs.action)?.trim();
  const action = written ? page.resolve(written) : undefined;
  const charset = encodingNamed(form.attribs['accept-charset']?.split(/[\s,]/)[0] ?? '') ?? page.encoding;
  const encode = (text: string): string =>
    percentEncodeAfterEncoding(/^utf-16/.test(charset) ? 'utf-8' : charset, text, ESCAPED, true);
  return {
    action: action?.protocol.startsWith('http') ? action.href : page.url,
    inputs: namesOf(named.filter((control) => !NOT_FILLED_IN.has(typeOf(control)))),
    passwords: namesOf(named.filter((control) => typeOf(control) === 'password')),
    encode(fields) {
      const defaults = named
        .filter(({ attribs }) => attribs.disabled === undefined)
        .flatMap((control) => valuesOf(control).map((value): Entry => [control.attribs.name as string, value]));
      const kept = [...defaults, ...buttonEntries(button)].filter(([name]) => !Object.hasOwn(fields, name));
      return [...kept, ...Object.entries(fields)].map((entry) => entry.map(encode).join('=')).join('&');
    },
  };
}

/**
 * Gives each form's controls. A `<form>` between a table's rows is left empty by the parser, and a browser gives it the
 * controls that follow.
 */
function controlsByForm(elements: Element[]): Map<Element, Element[]> {
  const forms = new Map(elements.filter(({ name }) => name === 'form').map((form) => [form, [] as Element[]]));
  const byId = new Map([...forms.keys()].map((form) => [form.attribs.id, form]));
  const enclosing = new Map<unknown, Element | undefined>();
  let emptied: Element | undefined;
  for (const element of elements) {
    const around = element.name === 'form' ? element : enclosing.get(element.parent);
    enclosing.set(element, around);
    if (element.name === 'form') emptied = element.children.length === 0 ? element : undefined;
    if (!CONTROLS.has(element.name)) continue;
    const owner = element.attribs.form === undefined ? (around ?? emptied) : byId.get(element.attribs.form);
    if (owner) forms.get(owner)?.push(element);
  }
  return forms;
}

function proseLengthOf(element: Element): number {
  let length = 0;
  for (const child of element.children) {
    if (isText(child)) length += child.data.replace(/\s+/g, ' ').trim().length;
    else if (isTag(child) && !NOT_PROSE.has(child.name)) length += proseLengthOf(child);
  }
  return length;
}

function readForms(response: HttpResponse, encoding: string, selector: string | undefined): FormPage {
  const { url, body } = response;
  const tree = parseTree(decodeText(body, encoding));
  const { elements } = tree;
  const base = elements.find(({ name, attribs }) => name === 'base' && attribs.href)?.attribs.href;
  const resolve = urlResolver(URL.parse(base ?? '', url)?.href ?? url, encoding);
  const [picked] = selector === undefined ? [] : select(tree, compileSelector(selector));
  const within = new Set(picked && [picked, ...descendants(picked)]);
  const isPicked = (form: Element, controls: Element[]): boolean =>
    selector === undefined || [form, ...controls].some((element) => within.has(element));
  return {
    forms: [...controlsByForm(elements)]
      .filter(([form, controls]) => isPicked(form, controls))
      .map(([form, controls]) => pageForm(form, controls, { url, encoding, resolve })),
    targets: elements.flatMap(({ name, attribs }) => (name === 'a' ? attribs.href : attribs.action) ?? []),
    proseLength: elements[0] ? proseLengthOf(elements[0]) : 0,
  };
}

/** `encoding` overrules what a page declares. */
export function formReader(encoding: string | undefined): ReadForms {
  return (response, selector) =>
    isHtml(contentTypeOf(response), response.body)
      ? readForms(response, encoding ?? declaredEncoding(response), selector)
      : { forms: [], targets: [], proseLength: 0 };
}
