// Past these, the standard's algorithm takes time or memory out of all proportion to the page.
export const MAX_NESTING = 1024;
export const MAX_ELEMENTS = 500_000;
export const MAX_ATTRIBUTES = 1000;
