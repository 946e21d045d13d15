import { Tokenizer } from 'htmlparser2';
import type { PartLimit } from '../../base/part-limits.js';

/** No tag or attribute takes fewer characters. */
const LEAST_CHARS = 2;

/** Refuses XML with too many tags and attributes, before memory is spent on its tree. CDATA is text. */
export function checkMarkup(xml: string, limit: PartLimit): void {
  if (xml.length <= LEAST_CHARS * limit.most) return;
  let parts = 0;
  const count = (): void => {
    if (++parts > limit.most) throw limit.exceeded();
  };
  const skip = (): void => {};
  const tokenizer = new Tokenizer(
    { xmlMode: true, decodeEntities: false },
    {
      onopentagname: count,
      onclosetag: count,
      onattribname: count,
      oncdata: count,
      oncomment: count,
      onprocessinginstruction: count,
      ondeclaration: count,
      onattribdata: skip,
      onattribentity: skip,
      onattribend: skip,
      onopentagend: skip,
      onselfclosingtag: skip,
      ontext: skip,
      ontextentity: skip,
      onend: skip,
    },
  );
  tokenizer.write(xml);
}
