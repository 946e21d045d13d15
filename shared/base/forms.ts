// A page's forms, as `formats/html/forms.ts` reads them for the logins in `net/auth/`, which cannot read HTML themselves.
import type { HttpResponse } from './http.js';

export interface PageForm {
  /** The absolute URL that it is sent to. */
  action: string;
  /** The names of the inputs that a person fills in, sorted. */
  inputs: string[];
  /** Those of them that take a password. */
  passwords: string[];
  /** The body that a browser would post once these fields are filled in, with hidden inputs and other defaults. */
  encode(fields: Record<string, string>): string;
}

export interface FormPage {
  forms: PageForm[];
  /** Where its links and forms lead, as the page writes it. */
  targets: string[];
  /** How many characters of text it has outside its links and its forms. */
  proseLength: number;
}

/** A selector picks forms, or the elements around or inside them. A response that is no HTML has no forms. */
export type ReadForms = (response: HttpResponse, selector?: string) => FormPage;
