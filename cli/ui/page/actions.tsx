// How a button changes things. The page keeps no note of what a button did: it looks again, and shows the state now.
import { type ComponentChildren, createContext, type VNode } from 'preact';
import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import { Button, Prose, Trouble } from './parts.js';

export interface Question {
  title: string;
  text: string;
  fields?: ComponentChildren;
  /** The label of the button that goes ahead. */
  verb: string;
  deletes?: boolean;
  go(answers: FormData): Promise<unknown>;
}

export interface Actions {
  /** An action is under way, or the server does not answer. */
  isOff: boolean;
  act(work: () => Promise<unknown>): void;
  confirm(question: Question): void;
}

const Context = createContext<Actions>({ isOff: true, act() {}, confirm() {} });

export const useActions = (): Actions => useContext(Context);

/** A button that does `work`, which may ask a question first. */
export function Action(props: {
  work(actions: Actions): unknown;
  kind?: 'primary' | 'danger' | 'small' | undefined;
  children: ComponentChildren;
}): VNode {
  const actions = useActions();
  return (
    <Button kind={props.kind} isOff={actions.isOff} onPress={() => actions.act(async () => props.work(actions))}>
      {props.children}
    </Button>
  );
}

function Dialog(props: { question: Question; error: string | undefined; onClose(): void }): VNode {
  const { title, text, fields, verb, deletes, go } = props.question;
  const { isOff, act } = useActions();
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  const close = (): void => dialog.current?.close();
  return (
    <dialog ref={dialog} aria-label={title} onClose={props.onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          const answers = new FormData(event.currentTarget);
          if (!isOff) act(() => go(answers).then(close));
        }}
      >
        <h2>{title}</h2>
        <p>
          <Prose text={text} />
        </p>
        {fields}
        <Trouble text={props.error} />
        <div class="buttons">
          <Button onPress={close}>Back</Button>
          <button type="submit" class={deletes ? 'danger' : 'primary'} aria-disabled={isOff}>
            {verb}
          </button>
        </div>
      </form>
    </dialog>
  );
}

export function WithActions(props: { isOff: boolean; refresh(): Promise<void>; children: ComponentChildren }): VNode {
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<string>();
  const [question, confirm] = useState<Question>();
  async function act(work: () => Promise<unknown>): Promise<void> {
    setBusy(true);
    setError(undefined);
    await work().catch(({ message }: Error) => setError(message));
    await props.refresh();
    setBusy(false);
  }
  useEffect(() => addEventListener('hashchange', () => setError(undefined)), []);
  const onClose = (): void => {
    confirm(undefined);
    setError(undefined);
  };
  return (
    <Context.Provider value={{ isOff: props.isOff || isBusy, act, confirm }}>
      {props.children}
      {question && <Dialog question={question} error={error} onClose={onClose} />}
      {error && !question && (
        <div class="toast">
          <Trouble text={error} />
          <Button onPress={() => setError(undefined)}>Close</Button>
        </div>
      )}
    </Context.Provider>
  );
}
