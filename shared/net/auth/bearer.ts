import type { HttpRequest, Layer } from '../../base/http.js';

export function withHeader(request: HttpRequest, name: string, value: string): HttpRequest {
  return { ...request, headers: { ...request.headers, [name]: value } };
}

export function withBearer(request: HttpRequest, token: string): HttpRequest {
  return withHeader(request, 'authorization', `Bearer ${token}`);
}

export function bearer({ token }: { token: string }): Layer {
  return (next) => (request) => next(withBearer(request, token));
}
