const WORDS = (
  'kettle lantern basket ladder saddle anchor compass blanket barrel hammock teapot satchel trowel easel quilt ' +
  'sturdy light narrow woven glazed folding plain round dark soft and with for the very holds well fits arrived'
).split(' ');

/** A number below `limit` that depends only on `seed`, so that nothing generated has to be kept. */
export function pick(seed, limit) {
  const mixed = Math.imul(seed ^ (seed >>> 15), 0x2c1b3c6d) + 0x9e3779b9;
  const again = Math.imul(mixed ^ (mixed >>> 13), 0x297a2d39);
  return ((again ^ (again >>> 16)) >>> 0) % limit;
}

export const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

export const words = (seed, count) => times(count, (i) => WORDS[pick(seed * 1009 + i, WORDS.length)]).join(' ');
