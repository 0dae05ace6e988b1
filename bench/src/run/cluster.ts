import { mkdtempSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Goal, Role } from '../adapter.ts'
import { PeerProcess } from './peer-process.ts'

/** The peers of one run, and their temporary folders. */
export class Cluster {
  readonly #system: string
  readonly #goal: Goal
  readonly #root = mkdtempSync(join(tmpdir(), 'meshlog-bench-'))
  readonly #peers: PeerProcess[] = []

  constructor(system: string, goal: Goal) {
    this.#system = system
    this.#goal = goal
  }

  /** Starts a peer that has no log yet, in a new folder unless one is given. */
  spawn(directory = mkdtempSync(join(this.#root, 'peer-'))): PeerProcess {
    const peer = new PeerProcess({ system: this.#system, goal: this.#goal, directory })
    this.#peers.push(peer)
    return peer
  }

  /** Starts a founder and one more peer for each role, all connected and ready to write. */
  async found<const Roles extends Exclude<Role, 'reader'>[]>(...roles: Roles) {
    const founder = this.spawn()
    await founder.call('create')
    const members = [founder]
    for (const role of roles) {
      const newcomer = this.spawn()
      await newcomer.call('join', await founder.call('invite', role))
      const card = await newcomer.call('card')
      if (card !== undefined) await Promise.all(members.map((member) => member.call('welcome', card, role)))
      members.push(newcomer)
    }
    const voters = 1 + roles.filter((role) => role === 'voter').length
    await Promise.all(members.map((member) => member.call('waitReady', voters)))
    return members as [PeerProcess, ...{ [Index in keyof Roles]: PeerProcess }]
  }

  async destroy(): Promise<void> {
    await Promise.all(this.#peers.map((peer) => peer.kill()))
    await rm(this.#root, { recursive: true, force: true })
  }
}
