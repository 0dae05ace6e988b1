import type { ChildProcessWithoutNullStreams } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { expect, vi } from 'vitest'
import { SocketClient } from '../../../src/api/client.ts'
import type { Client } from '../../../src/index.ts'
import { built, Daemon, scratch, type Peer } from '../../peer/stage.ts'
import { kill, type Machine } from './machines.ts'

/** A daemon on a machine of the lab. Its socket is a file, so the test calls it from outside. */
export class LabPeer extends Daemon {
  constructor(
    name: string,
    readonly machine: Machine,
  ) {
    super(name)
  }

  protected override open(): Promise<Client> {
    const daemon = this.machine.launch([built('meshl.js'), 'run', '--home', this.home])
    daemon.stdout.resume()
    daemon.stderr.pipe(process.stderr)
    return vi.waitUntil(() => SocketClient.connect(this.home), { timeout: 30_000, interval: 20 })
  }
}

/** The program `mesh-relay`, on all addresses of a machine of the lab. */
export class LabRelay {
  address = ''
  private readonly data = scratch()
  private child?: ChildProcessWithoutNullStreams

  constructor(readonly machine: Machine) {}

  async start(...flags: string[]): Promise<this> {
    const listen = ['--listen', '0.0.0.0:4790', '--data', this.data]
    this.child = this.machine.launch([built('mesh-relay.js'), ...listen, ...flags])
    this.child.stderr.pipe(process.stderr)
    const [line] = (await once(createInterface(this.child.stdout), 'line')) as [string]
    this.address = line.replace('mesh net relay add ', '')
    return this
  }

  async stop(signal: NodeJS.Signals): Promise<void> {
    if (this.child) await kill(this.child, signal)
  }
}

/** How each peer reaches each of the others. */
export const ways = async (...peers: Peer[]) =>
  (await Promise.all(peers.map((peer) => peer.status()))).flatMap((status) =>
    status.peers.map(({ via }) => via),
  )

const HEALING_MS = 10_000

/** Within ten seconds of now, all are linked in that way and have settled the same entries. */
export const heals = (peers: Peer[], via: 'direct' | 'relay') =>
  vi.waitFor(
    async () => {
      const statuses = await Promise.all(peers.map((peer) => peer.status()))
      for (const status of statuses) {
        expect(status).toMatchObject({ canSettle: true, pending: 0, settled: statuses[0]?.settled })
        expect(status.peers).toMatchObject(peers.slice(1).map(() => ({ via })))
      }
    },
    { timeout: HEALING_MS, interval: 100 },
  )
