// What a simulated server sends.

export interface Answer {
  status: number;
  headers?: Record<string, string>;
  body?: string;
  records?: number;
}
