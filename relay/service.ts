import type { PublicKey } from '../src/log/ids.ts'
import type { Channel } from '../src/net/channel.ts'

/** Something that a relay offers beside circuits. */
export interface RelayService {
  /** Only peers that the relay has let in get here. `host` is the IP address that they come from. */
  readonly protocols: Readonly<Record<string, (channel: Channel, host: string) => Promise<void> | void>>
  close(): Promise<void> | void
}

export interface ServiceContext {
  /** The relay's folder, which all services share. */
  readonly data: string
  readonly key: PublicKey
  readonly log: (line: string) => void
}

export type StartService = (context: ServiceContext) => Promise<RelayService> | RelayService
