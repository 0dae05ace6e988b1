import type { LocalPeer } from '../../src/api/local-peer.ts'
import { servedPages, type Pages } from '../../src/api/pages.ts'
import { GUEST_LINK_MS } from '../../src/limits.ts'
import { IN_HOME } from '../../src/store/paths.ts'
import { Changes } from './changes.ts'
import { Door } from './door.ts'

/** A daemon's web servers. None of their code is read until one has a link to serve. */
export class Doors implements Pages {
  readonly changes: Changes
  readonly participants: Door
  readonly guests: Door

  constructor(peer: LocalPeer) {
    const changes = (this.changes = new Changes(peer))
    this.participants = new Door(peer, changes, { file: IN_HOME.pageLinks, script: 'page' })
    this.guests = new Door(peer, changes, {
      file: IN_HOME.guestLinks,
      script: 'guest',
      linkLifeMs: GUEST_LINK_MS,
    })
    servedPages.set(peer, this)
    for (const door of [this.participants, this.guests])
      door.resume().catch((error: unknown) => peer.log(`a page cannot be served: ${String(error)}`))
  }

  async close(): Promise<void> {
    await Promise.all([this.participants.close(), this.guests.close()])
  }
}
