/** A constant, since a Lambda bundle has no package.json to read. A test keeps the two equal. */
export const VERSION = '0.2.0';
