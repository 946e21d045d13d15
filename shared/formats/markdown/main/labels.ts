// What a page's markup says that an element is: by its tag, its schema.org property, its classes and its id.

import { type Element, isTag } from 'domhandler';
import { commonAttributes } from '../../html/quick/nodes.js';
import { nextElement, parentElement } from '../content.js';

/** The flags of a label. An element can have several. */
export const Is = {
  /** Around the content of any page, however much it has to say: sidebars, related stories, cookie notices. */
  clutter: 1,
  /** Menus, share bars and the like. Content has such names too, but has prose. */
  controls: 2,
  /** Hidden by a well-known class, or a copy for small screens. */
  unseen: 4,
  /** What readers wrote. It is the content of a thread, and of no other page. */
  comments: 8,
  /** Said about an article, and no part of it: its byline, tags and picture credits. */
  credit: 16,
  /** The text of an article. */
  body: 32,
  standfirst: 64,
  /** An admonition, a footnote or a list of chapters. */
  note: 128,
  title: 256,
  caption: 512,
  /** One comment, if it is a reader's. */
  comment: 1024,
  /** What a forum says about a member beside each post. */
  profile: 2048,
  signature: 4096,
} as const;

type WordLists = Partial<Record<keyof typeof Is, string>>;

/** A phrase is one word of a name, or two in a row: `author-bio` is in `postAuthorBio` and in `author__bio-text`. */
const PHRASES: WordLists = {
  clutter: `sidebar footer site-header global-header copyright colophon modal popup popover tooltip cookie cookies consent
    gdpr advert advertisement adsense outbrain taboola newsletter signup sign-up optin mailchimp donate donation
    related relatedposts recirc recirculation recommended recommendations suggested similar trending most-popular
    most-read more-stories more-from read-next also-like recent-posts recent-articles latest-posts latest-news
    recently-viewed upsell upsells cross-sell crosssell minicart mini-cart
    bio authorbio author-box authorbox about-author author-info author-card author-profile author-description
    nocontent`,
  profile: 'postprofile user-extras user-title userinfo',
  signature: 'signature',
  controls: `nav navbar navigation menu menus megamenu submenu mainmenu topbar top-bar toolbar masthead flyout drawer offcanvas
    dropdown breadcrumb breadcrumbs crumbs pagination pager paging prev-next next-prev skip back-to rail lightbox
    ad ads adv adverts advertising dfp sponsor sponsored promo promos cta call-to popular read-more readmore
    share shares sharing sharedaddy sharebar addthis addtoany social socials follow subscribe subscription login paywall
    filter filters facet facets refinement sort sorting wishlist searchform search-form search-bar
    reactions actions action-bar feedback print noprint`,
  comments: `comments commentlist comment-list comment-section comment-area comment-thread comment-form respond disqus
    reviews review-list`,
  comment: 'comment',
  credit: `byline author authors meta metadata date dateline timestamp published posted updated reading-time read-time tags
    categories credit credits disclaimer disclosure`,
  caption: 'caption',
  body: `article-body articlebody article-content article-text entry-content entry-body post-content post-body post-text
    story-body story-content story-text blog-content`,
  standfirst:
    'standfirst dek deck subtitle sub-title subheadline subhead subheading lede lead intro excerpt summary chapo',
  title: 'title headline',
  note: 'admonition admonitionblock callout seealso toctree footnote footnotes',
};

function flagsByWord(lists: WordLists): Map<string, number> {
  return new Map(
    Object.entries(lists).flatMap(([name, words]) =>
      words.split(/\s+/).map((word) => [word, Is[name as keyof typeof Is]] as const),
    ),
  );
}

const FLAGS = flagsByWord(PHRASES);

/** These count only by themselves. Page builders have `widget` in the names of all their parts. */
const WHOLE_NAMES = flagsByWord({
  clutter: 'widget',
  note: 'note tip warning caution important toc',
  unseen: `sr-only visually-hidden visuallyhidden screen-reader-text screen-reader-only show-for-sr element-invisible
    md:hidden lg:hidden d-md-none d-lg-none visible-xs mobile-only`,
});

/** The first words of the phrases that have two. */
const OPENERS = new Set([...FLAGS.keys()].filter((phrase) => phrase.includes('-')).map((pair) => pair.split('-')[0]));

const TAGS = new Map<string, number>([
  ['footer', Is.credit],
  ['aside', Is.controls],
  ['figcaption', Is.caption],
  ['time', Is.credit],
]);

const WORDS = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d[a-z\d]*/g;
/** Names that give a post's topics, a state or what is inside, utility classes with a value, and feet of content. */
const NO_LABEL =
  /^(?:tag|category|topic|type|format)-|(?:^|[-_])(?:has|no|not|with|without|is|enable)[-_A-Z]|[:[]|^(?:card|blockquote)-footer$/;
const HIDDEN_ON_DESKTOP = /hid(?:e|den)-(?:on-)?desktop$/;
const SECTION = /^(?:(?:ref)?sect(?:ion|\d)|refentry|chapter|appendix|table|example|figure)$|(?:^| )level\d(?: |$)/;
const CONTAINERS = new Set(['div', 'section', 'aside', 'ul', 'ol', 'form']);

/** Whether it is a section as the generators of manuals write one. */
export function isSection(element: Element | undefined): boolean {
  const classes = element && commonAttributes(element).class;
  return classes ? SECTION.test(classes) : element?.name === 'section';
}

/** The id of a section, or of one in a row of like parts, is made from its title and says what it is about. */
function hasTellingId(element: Element): boolean {
  const { id = '', class: classes } = commonAttributes(element);
  if (isSection(element) || !/^[\w-]+$/.test(id)) return false;
  let previous = element.prev;
  while (previous && !isTag(previous)) previous = previous.prev;
  const isAlike = (other: Element | null | undefined): boolean =>
    Boolean(other && commonAttributes(other).class === classes);
  return !classes || !(isAlike(previous) || isAlike(nextElement(element)));
}

function flagsOfName(name: string): number {
  const whole = WHOLE_NAMES.get(name);
  if (whole !== undefined) return whole;
  if (name.endsWith('desktop') && HIDDEN_ON_DESKTOP.test(name)) return Is.unseen;
  let [flags, last] = [0, ''];
  for (const part of name.match(WORDS) ?? []) {
    const word = part.toLowerCase();
    flags |= (FLAGS.get(word) ?? 0) | (OPENERS.has(last) ? (FLAGS.get(`${last}-${word}`) ?? 0) : 0);
    last = word;
  }
  return flags === 0 || NO_LABEL.test(name) ? 0 : flags;
}

/** Labels the elements of one page, which uses the same names over and over. */
export function labeller(): (element: Element) => number {
  const known = new Map<string, number>();
  function flagsOf(names: string | undefined): number {
    if (!names) return 0;
    let flags = known.get(names);
    if (flags !== undefined) return flags;
    flags = 0;
    // Splitting at a string is several times as quick as at a pattern.
    if (names.includes(' ')) for (const name of names.split(' ')) flags |= flagsOf(name);
    else if (/\s/.test(names)) for (const name of names.split(/\s+/)) flags |= flagsOf(name);
    else flags = flagsOfName(names);
    known.set(names, flags);
    return flags;
  }
  return (element) => {
    const { name } = element;
    const { class: classes, id, itemprop } = commonAttributes(element);
    // In a manual, a sidebar is a note within a section.
    if (classes === 'sidebar' && isSection(parentElement(element))) return Is.note;
    const tag = name.includes('-') ? flagsOf(name) : (TAGS.get(name) ?? 0);
    const byId = CONTAINERS.has(name) ? flagsOf(id) : 0;
    return (
      tag | flagsOf(classes) | (byId && hasTellingId(element) ? byId : 0) | (itemprop === 'articleBody' ? Is.body : 0)
    );
  };
}
