import { MeshError } from '../errors.ts'
import type { LocalPeer } from './local-peer.ts'
import type { PageLink } from './specs/page.ts'

/** Whom a link is for: a participant of this home, or one guest of one plan. */
export interface Bearer {
  readonly as: string
  readonly guest?: { readonly plan: string; readonly seat: string }
}

export interface WhereServed {
  readonly listen?: string
  readonly url?: string
}

/** The daemon's web servers, as the handlers see them. */
export interface Pages {
  /** The same link each time for one bearer. `within` says where in the page it leads. */
  linkFor(bearer: Bearer, where: WhereServed, within?: string): Promise<PageLink>
  serveGuests(where: WhereServed): Promise<unknown>
  /** Ends the participants' links. Those of guests stay. */
  stop(): Promise<void>
}

/** Only a peer that a daemon runs has any. */
export const servedPages = new WeakMap<LocalPeer, Pages>()

export function pagesOf(peer: LocalPeer): Pages {
  const pages = servedPages.get(peer)
  if (pages) return pages
  throw new MeshError(
    'usage',
    'pages are served by the daemon, and this peer is embedded in another program',
    'Use connect() in place of openPeer().',
  )
}
