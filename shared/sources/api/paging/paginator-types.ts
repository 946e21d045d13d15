import { afterPaging } from './after.js';
import { linkPaging } from './link.js';
import { offsetPaging } from './offset.js';
import { pagePaging } from './page.js';
import { tokenPaging } from './token.js';

/** Every paginator, by the name that a config gives as `paginate.type`. A new one is a file, and a line here. */
export const PAGINATOR_TYPES = {
  offset: offsetPaging,
  page: pagePaging,
  token: tokenPaging,
  after: afterPaging,
  link: linkPaging,
};
