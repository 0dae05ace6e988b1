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

/** One of the daemon's web servers, as the handlers see it. */
export interface PageServer {
  /** The same link each time for one bearer. `within` says where in the page it leads. */
  linkFor(where: WhereServed, bearerOf: () => Promise<Bearer> | Bearer, within?: string): Promise<PageLink>
  /** Ends every link, and closes the port. */
  shut(): Promise<void>
}

/** Guests have a server of their own, so that opening it to a network opens nothing else. */
export type Pages = Readonly<Record<'participants' | 'guests', PageServer>>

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
