/**
 * Options for every socket that Weir opens. Node tries a host's addresses in turn, and by default gives up each but the
 * last after 250 ms. A far host or a busy process needs longer, and the last address is often an IPv6 one with no route.
 * Two seconds also allow for one lost packet, which TCP sends again after a second.
 */
export const CONNECT_OPTIONS = { autoSelectFamilyAttemptTimeout: 2_000 };
