/** How a deploy talks to the user while it works. */
export interface Prompter {
  note(text: string): void;
  confirm(question: string): Promise<boolean>;
}
