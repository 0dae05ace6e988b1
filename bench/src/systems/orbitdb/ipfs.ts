import { bitswap } from '@helia/block-brokers'
import { gossipsub } from '@libp2p/gossipsub'
import { identify } from '@libp2p/identify'
import { noise } from '@libp2p/noise'
import { tcp } from '@libp2p/tcp'
import { yamux } from '@libp2p/yamux'
import { LevelBlockstore } from 'blockstore-level'
import { createHelia } from 'helia'
import { createLibp2p } from 'libp2p'

/** Helia's defaults dial public hosts. This one has no discovery, routers or gateways: only bitswap. */
export async function startIpfs(directory: string) {
  let isCutOff = false
  const libp2p = await createLibp2p({
    addresses: { listen: ['/ip4/127.0.0.1/tcp/0'] },
    transports: [tcp()],
    connectionEncrypters: [noise()],
    streamMuxers: [yamux()],
    // Bitswap and gossipsub dial by themselves, so hanging up would not be enough to stay apart.
    connectionGater: { denyDialPeer: () => isCutOff, denyInboundConnection: () => isCutOff },
    // All peers share one address, from which only 5 connections a second are let in by default.
    connectionManager: { inboundConnectionThreshold: 1_000 },
    services: { identify: identify(), pubsub: gossipsub({ allowPublishToZeroTopicPeers: true }) },
  })
  const blockstore = new LevelBlockstore(directory)
  await blockstore.open()
  const helia = await createHelia({ libp2p, blockstore, blockBrokers: [bitswap()], routers: [] })

  return {
    helia,
    libp2p,
    async cutOff() {
      isCutOff = true
      await Promise.all(libp2p.getConnections().map((connection) => connection.close()))
    },
    letThrough() {
      isCutOff = false
    },
    async stop() {
      await helia.stop()
      await blockstore.close()
    },
  }
}
