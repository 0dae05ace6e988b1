import { existsSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { MeshError } from '../src/errors.ts'
import { signerFromSeed } from '../src/log/crypto.ts'
import { outwardInterfaces } from '../src/net/interfaces.ts'
import { createNode, type Identity } from '../src/net/node.ts'
import { parseRelay, relayText, type RelayAddress } from '../src/net/relay-address.ts'
import { ENTER_PROTOCOL, MAX_RELAY_CHANNELS, sharedChannel } from '../src/net/relay-protocol.ts'
import { PRIVATE_FOLDER, replaceFile } from '../src/store/files.ts'
import { DISK_FORMAT, refuseNewer } from '../src/store/format.ts'
import { newSeed, readSeed, writeSeed } from '../src/store/keyring.ts'
import { Circuits } from './circuits.ts'
import { Guests } from './guests.ts'
import { Ports } from './port.ts'
import type { StartService } from './service.ts'

export const DEFAULT_MAX_PEERS = 1000
const FORMAT_FILE = 'relay.json'

export interface RelayOptions {
  readonly listen: readonly string[]
  /** Where peers reach it, if not where it listens. */
  readonly announce?: readonly string[]
  readonly data: string
  readonly token?: string
  readonly maxPeers?: number
  readonly services?: readonly StartService[]
  readonly log?: (line: string) => void
}

export interface Relay {
  /** What to give to `mesh net relay add`. */
  readonly addresses: readonly string[]
  close(): Promise<void>
}

function makeDataFolder(data: string): void {
  refuseNewer(data, FORMAT_FILE)
  mkdirSync(data, { recursive: true, mode: PRIVATE_FOLDER })
  const path = join(data, FORMAT_FILE)
  if (!existsSync(path)) replaceFile(path, `${JSON.stringify({ format: DISK_FORMAT })}\n`)
}

function identityIn(data: string): Identity {
  const path = join(data, 'relay.key')
  const stored = readSeed(path)
  const seed = stored ?? newSeed()
  if (!stored) writeSeed(path, seed)
  return { seed, key: signerFromSeed(seed).key }
}

function ownAddress(typed: string): RelayAddress {
  const address = parseRelay(typed)
  if (address) return address
  throw new MeshError(
    'bad_address',
    `${typed} is not an address`,
    'Give HOST:PORT, such as 0.0.0.0:4790, or a multiaddr.',
  )
}

function listenable(typed: string): RelayAddress {
  const address = ownAddress(typed)
  if (address.carrier !== 'wss') return address
  throw new MeshError(
    'bad_address',
    `cannot listen on ${typed}: mesh-relay has no certificate`,
    'Put a web server in front of a plain --listen address, and name that with --announce wss://HOST',
  )
}

/** An address that stands for all interfaces, for each that leads off this machine. */
function spelledOut(address: RelayAddress): RelayAddress[] {
  const [family, loopback] =
    address.host === '::' ? (['IPv6', '::1'] as const) : (['IPv4', '127.0.0.1'] as const)
  if (address.host !== '::' && address.host !== '0.0.0.0') return [address]
  const hosts = outwardInterfaces(family).map((face) => face.address)
  return (hosts.length > 0 ? hosts : [loopback]).map((host) => ({ ...address, host }))
}

export async function startRelay(options: RelayOptions): Promise<Relay> {
  const { data, token, maxPeers = DEFAULT_MAX_PEERS, log = () => undefined } = options
  const listen = options.listen.map(listenable)
  const announce = (options.announce ?? []).map(ownAddress)
  makeDataFolder(data)
  const identity = identityIn(data)
  const node = await createNode(identity, Infinity, {})
  const circuits = new Circuits(node)
  const guests = new Guests(node, { token, maxPeers }, (connection) => circuits.forget(connection))
  const ports = new Ports(
    (caller) => guests.meet(caller),
    () => ({ peers: guests.count, circuits: circuits.count }),
  )
  // Callers go first, so that a service is closed with nobody writing to it.
  const closers: (() => Promise<void> | void)[] = [
    () => guests.stop(),
    () => ports.close(),
    () => circuits.stop(),
    () => node.stop(),
  ]
  async function close(): Promise<void> {
    for (const closer of closers.splice(0)) await closer()
  }

  try {
    await node.handle(ENTER_PROTOCOL, (stream, connection) => guests.enter(stream, connection), {
      maxInboundStreams: 1,
    })
    for (const startService of options.services ?? []) {
      const service = await startService({ data, key: identity.key, log })
      closers.push(() => service.close())
      for (const [protocol, handler] of Object.entries(service.protocols)) {
        await node.handle(
          protocol,
          async (stream, connection) => {
            const host = guests.hostOf(connection)
            if (host === undefined) return connection.abort(new Error('not let in'))
            await handler(sharedChannel(stream, connection), host)
          },
          { maxInboundStreams: MAX_RELAY_CHANNELS },
        )
      }
    }
    await node.start()
    await circuits.start((connection) => guests.hostOf(connection) !== undefined)
    const listening: RelayAddress[] = []
    for (const address of listen) listening.push({ ...address, ...(await ports.listen(address)) })
    const reached = announce.length > 0 ? announce : listening.flatMap(spelledOut)
    const id = node.peerId.toString()
    return { addresses: reached.map((address) => relayText({ ...address, id, token })), close }
  } catch (error) {
    await close()
    throw error
  }
}
