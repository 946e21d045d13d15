// Parsers for the values of flags.
import { InvalidArgumentError } from 'commander';

export const wholeNumber =
  (least: number) =>
  (text: string): number => {
    if (!/^\d{1,15}$/.test(text) || Number(text) < least)
      throw new InvalidArgumentError(`Expected a whole number, ${least} or more.`);
    return Number(text);
  };

/** An unset shell variable gives an empty value, which must not pass for the default. */
export function filled(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It is empty.');
  return text;
}

/** For a flag that may be repeated. */
export function paths(text: string, earlier: string[] = []): string[] {
  return [...earlier, filled(text)];
}

/** For a flag that may be repeated. The value may hold `=` itself. */
export function assignments(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ''] = /^([\w-]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError('Expected name=value.');
  return { ...earlier, [name]: value };
}

/** The sign is required, since 0.5 could mean a half or a two-hundredth. */
export function percent(text: string): number {
  if (!/^[1-9]\d?%$/.test(text)) throw new InvalidArgumentError('Expected a whole percentage from 1% to 99%.');
  return Number.parseInt(text, 10);
}

export function portNumber(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Expected a port, up to 65535.');
  return Number(text);
}

export interface Address {
  host?: string | undefined;
  port: number;
}

export function address(text: string): Address {
  const [, bracketed, plain, rest = text] = /^(?:\[(.+)\]|([^:]+)):(.*)$/.exec(text) ?? [];
  return { host: bracketed ?? plain, port: portNumber(rest) };
}
