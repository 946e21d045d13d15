export async function ask<T>(path: string, method = 'GET'): Promise<T> {
  const response = await fetch(`/api/${path}`, { method }).catch(() => {
    throw new Error('Weir does not answer. Is `weir ui` still running?');
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}
