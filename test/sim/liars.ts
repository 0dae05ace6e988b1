import { HOUR_MS } from '../../src/limits.ts'
import { signEntry, type Entry } from '../../src/log/entry.ts'
import type { EntryId } from '../../src/log/ids.ts'
import { members } from '../../src/room/records.ts'
import { announcementOf, badCertificates, badEntries, badFrames, pageOf, pushOf } from './forgeries.ts'
import type { Peer } from './peer.ts'
import { KINDS, type Speech, type Workload } from './workload.ts'
import type { World } from './world.ts'

const LIES = { backdate: 3, postdate: 2, fork: 3, outstay: 6, forge: 4 }

/** Participants who sign what they like, past the checks of their own peer, or send what nobody signed. */
export class Liars {
  constructor(
    private readonly world: World,
    private readonly workload: Workload,
  ) {}

  act(): void {
    const { random, running } = this.world
    const peer = random.pickIfAny(running)
    if (!peer) return
    const lie = random.weighted(LIES)
    if (lie === 'outstay') return running.forEach((peer) => this.outstay(peer))
    const speech = this.speechOf(peer)
    if (!speech) return
    if (lie === 'forge') return this.forge(peer, speech)

    const offMs = random.below(random.pick([300, 3000, HOUR_MS]))
    const heads = [...peer.head.heads, ...peer.engine.replica.heads]
    if (lie === 'backdate') this.publish(peer, this.sign(peer, speech, random.pick([heads, []]), -offMs))
    if (lie === 'postdate') this.publish(peer, this.sign(peer, speech, heads, offMs))
    if (lie !== 'fork') return
    // One key, two branches, and a different peer hears of each first.
    this.publish(peer, this.sign(peer, speech, heads, 0))
    this.world.network.inject(peer, random.pick(running), pushOf(this.sign(peer, speech, heads, -1).bytes))
  }

  private speechOf(peer: Peer): Speech | undefined {
    return this.workload.speech(peer) ?? this.workload.speech(peer) ?? this.workload.speech(peer)
  }

  /** Uses a key that has been replaced or removed, and dates the entry before that. */
  private outstay(peer: Peer): void {
    const { random } = this.world
    for (const member of peer.engine.view().live(members)) {
      if (member.peer !== peer.key.key || (!member.removed && member.signer === member.id)) continue
      const speech = this.workload.speech(peer, random.pick(KINDS), { ...member, signer: member.id })
      if (speech) this.publish(peer, this.sign(peer, speech, [], -random.below(3000)))
    }
  }

  private sign(peer: Peer, { author, kind, body }: Speech, parents: EntryId[], offMs: number): Entry {
    const draft = { signer: author.signer, parents, timeMs: peer.wallMs + offMs, kind, body }
    const entry = signEntry(draft, author.key, peer.engine.replica.entryScope)
    for (const watcher of this.world.watchers) watcher.onSigned?.(entry)
    return entry
  }

  private publish(peer: Peer, { bytes }: Entry): void {
    peer.engine.takeEntry(bytes)
  }

  private forge(peer: Peer, { author }: Speech): void {
    const { random, network, running } = this.world
    const forger = { peer, author, random }
    const any = <T>(choices: Record<string, T>) => random.pick(Object.values(choices))
    const frame = any({
      entry: () => pushOf(any(badEntries)(forger)),
      anotherEntry: () => pushOf(any(badEntries)(forger)),
      certificate: () => any({ announcementOf, pageOf })(any(badCertificates)(forger)),
      frame: () => any(badFrames)(forger),
    })()
    for (const victim of running) network.inject(peer, victim, frame)
  }
}
