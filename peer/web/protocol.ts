/** What the page and its server agree on, beside the local API's requests and replies. */

/** A token travels as a WebSocket subprotocol, so that no address, log or referrer holds it. */
export const SUBPROTOCOL = 'meshlog'
export const offering = (token: string) => [SUBPROTOCOL, `token.${token}`]
export const tokenIn = (offered = '') => /\btoken\.([\w-]+)/.exec(offered)?.[1] ?? ''

/** A browser is not told why a handshake failed, so a dead link is told by how its socket is closed. */
export const LINK_ENDED = 4401

export const CALLS_PATH = '/calls'
export const EDITOR_PATH = '/editor'

/** Not an operation: given the `mark` of its last answer, it answers once the page has reason to look again. */
export const CHANGES = 'changes'
