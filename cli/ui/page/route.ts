// Which view is on show. It is kept in the address's fragment, so that links, Back and Reload work.
import { useEffect, useState } from 'preact/hooks';
import { takeToken } from './api.js';

export interface Route {
  source?: string | undefined;
  tab?: string | undefined;
  run?: string | undefined;
  key?: string | undefined;
}

export function linkTo(route: Route): string {
  return `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value !== undefined))}`;
}

function readRoute(): Route {
  takeToken();
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(readRoute);
  useEffect(() => addEventListener('hashchange', () => setRoute(readRoute())), []);
  return route;
}
