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
  const span = formatDuration(Math.abs(ms));
  return (
    <time dateTime={time} title={formatTime(time)}>
      {ms > 0 ? `in ${span}` : `${span} ago`}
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

export function Card(props: { title: string; action?: ComponentChildren; children: ComponentChildren }): VNode {
  return (
    <section class="card" aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        {props.action}
      </header>
      {props.children}
    </section>
  );
}

export interface Column<Item> {
  heading: string;
  kind?: 'number' | 'code' | 'long';
  cell(item: Item): ComponentChildren;
}

export function Table<Item>(props: { items: readonly Item[]; columns: Column<Item>[]; empty: string }): VNode {
  const { items, columns } = props;
  if (items.length === 0) return <Empty text={props.empty} />;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard can scroll only what it can focus
    <div class="scroll" tabIndex={0}>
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
              {columns.map(({ cell, kind }) => (
                <td class={kind}>{cell(item) ?? <span class="none">–</span>}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
