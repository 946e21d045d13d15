import type { ComponentChildren, VNode } from 'preact';
import { formatDuration, formatTime } from '../../../shared/base/display.js';

export type Tone = 'good' | 'warn' | 'bad' | 'busy' | 'plain';

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** Sets what stands in backquotes as code. */
export function Prose({ text }: { text: string }): VNode {
  return <>{text.split('`').map((part, at) => (at % 2 === 1 ? <code>{part}</code> : part))}</>;
}

export function Relative({ time, now }: { time: string; now: string }): VNode {
  const ms = Date.parse(time) - Date.parse(now);
  const span = formatDuration(Math.abs(ms)).replace(/\.\d|(?<=m) \d+s/, '');
  return (
    <time dateTime={time} title={formatTime(time)}>
      {span === '0s' ? 'just now' : ms > 0 ? `in ${span}` : `${span} ago`}
    </time>
  );
}

export function Empty({ text }: { text: string }): VNode {
  return (
    <p class="empty">
      <Prose text={text} />
    </p>
  );
}

export function Trouble({ text }: { text: string | null | undefined }): VNode | null {
  if (!text) return null;
  return (
    <div class="finding bad" role="alert">
      <Prose text={text} />
    </div>
  );
}

/** Never `disabled`, which would drop the keyboard's focus. */
export function Button(props: {
  onPress(): void;
  kind?: 'primary' | 'danger' | 'small' | undefined;
  isOff?: boolean | undefined;
  children: ComponentChildren;
}): VNode {
  const { onPress, kind, isOff = false } = props;
  return (
    <button type="button" class={kind} aria-disabled={isOff} onClick={() => isOff || onPress()}>
      {props.children}
    </button>
  );
}

export function Switch<Choice>(props: {
  choices: [label: string, value: Choice][];
  chosen: Choice;
  choose(value: Choice): void;
}): VNode {
  return (
    <div class="switch">
      {props.choices.map(([label, value]) => (
        <button type="button" aria-pressed={props.chosen === value} onClick={() => props.choose(value)}>
          {label}
        </button>
      ))}
    </div>
  );
}

export type Figure = [label: string, value: ComponentChildren, note?: ComponentChildren];

export function Figures({ figures }: { figures: Figure[] }): VNode {
  return (
    <dl class="figures">
      {figures.map(([label, value, note]) => (
        <div>
          <dt>{label}</dt>
          <dd>
            {value} <small>{note}</small>
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** Leaves out the pairs that have no value. */
export function Pairs({ pairs }: { pairs: [label: string, value: ComponentChildren][] }): VNode {
  return (
    <dl class="pairs">{pairs.flatMap(([label, value]) => (value ? [<dt>{label}</dt>, <dd>{value}</dd>] : []))}</dl>
  );
}

export function Card(props: { title: string; action?: ComponentChildren; children: ComponentChildren }): VNode {
  return (
    <section class="card" aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        {props.action && <div class="buttons">{props.action}</div>}
      </header>
      {props.children}
    </section>
  );
}

export interface Column<Item> {
  heading: string;
  kind?: 'number' | 'code' | 'long' | 'url' | 'name' | 'acts';
  cell(item: Item): ComponentChildren;
}

export function Table<Item>(props: {
  items: readonly Item[];
  columns: Column<Item>[];
  empty: string;
  /** `stacked` makes each row a card on a narrow screen, and `data` is for rows of fetched values. */
  look?: 'stacked' | 'data';
}): VNode {
  const { items, columns } = props;
  if (items.length === 0) return <Empty text={props.empty} />;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard can scroll only what it can focus
    <div class={`scroll ${props.look ?? ''}`} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map(({ heading, kind }) => (
              <th scope="col" class={kind === 'number' ? kind : undefined}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {items.map((item) => (
            <tr>
              {columns.map(({ heading, cell, kind }) => (
                <td class={kind} data-label={heading}>
                  {cell(item) ?? <span class="none">–</span>}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
