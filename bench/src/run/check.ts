import { contentOf } from '../content.ts'
import { payloadsFrom } from '../payloads.ts'
import type { PeerProcess } from './peer-process.ts'

/** Throws unless every peer holds exactly the first `count` payloads, all in the same order. */
export async function checkContent(peers: PeerProcess[], count: number): Promise<void> {
  await Promise.all(peers.map((peer) => peer.call('waitFinal', count)))
  const contents = await Promise.all(peers.map((peer) => peer.call('content')))
  const written = contentOf(payloadsFrom(0, count))
  for (const [index, held] of contents.entries()) {
    if (held.count !== count) throw new Error(`Peer ${index} holds ${held.count} payloads, not ${count}`)
    if (held.setDigest !== written.setDigest) throw new Error(`Peer ${index} holds payloads never written`)
  }
  if (new Set(contents.map((held) => held.orderDigest)).size > 1) {
    throw new Error('The peers hold the same payloads in different orders')
  }
}
