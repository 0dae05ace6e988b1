import { RateLimiter } from '@libp2p/utils'
import { MAX_CODE_TRIES, MAX_FINDS_PER_MINUTE, MAX_HOLDS_PER_SOURCE } from '../src/limits.ts'
import type { PublicKey } from '../src/log/ids.ts'
import {
  HOLD_MS,
  RENDEZVOUS_PROTOCOL,
  rendezvousRequest,
  type RendezvousAnswer,
  type RendezvousRequest,
} from '../src/net/code/rendezvous.ts'
import type { StartService } from './service.ts'

/** Whoever finds an inviter can burn its code, so finding costs more than an inviter's renewals do. */
const FIND_POINTS = 5
const POINTS_PER_MINUTE = FIND_POINTS * MAX_FINDS_PER_MINUTE

interface Hold {
  readonly peer: PublicKey
  readonly source: string
  readonly endsMs: number
}

/** Keys cost nothing, so limits go by address. One IPv6 site has a whole /64. */
function sourceOf(host: string): string {
  if (host.includes('.')) return host.replace(/^::ffff:/i, '')
  const [head = [], tail = []] = host.split('::').map((groups) => groups.split(':').filter(Boolean))
  return [...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail].slice(0, 4).join(':')
}

/** Who waits at each rendezvous: at most as many as a joiner would try. It lives in memory, since inviters renew it. */
export class RendezvousTable {
  private readonly holds = new Map<string, Hold[]>()
  private readonly limiter = new RateLimiter({ points: POINTS_PER_MINUTE, duration: 60 })

  answer(peer: PublicKey, host: string, request: RendezvousRequest, nowMs: number): RendezvousAnswer {
    const source = sourceOf(host)
    const { consumedPoints } = this.limiter.penalty(source, 'find' in request ? FIND_POINTS : 1)
    if (consumedPoints > POINTS_PER_MINUTE) return 'busy'
    return 'find' in request
      ? { inviters: this.at(request.find, nowMs).map((hold) => hold.peer) }
      : { held: this.hold(new Set(request.hold), { peer, source, endsMs: nowMs + HOLD_MS }, nowMs) }
  }

  private at(rendezvous: string, nowMs: number): Hold[] {
    return this.holds.get(rendezvous)?.filter(({ endsMs }) => endsMs > nowMs) ?? []
  }

  private hold(wanted: Set<string>, hold: Hold, nowMs: number): string[] {
    let fromSource = 0
    for (const rendezvous of this.holds.keys()) {
      const others = this.at(rendezvous, nowMs).filter(({ peer }) => peer !== hold.peer)
      fromSource += others.filter(({ source }) => source === hold.source).length
      this.holds.set(rendezvous, others)
    }
    const held = [...wanted]
      .filter((rendezvous) => this.at(rendezvous, nowMs).length < MAX_CODE_TRIES)
      .slice(0, MAX_HOLDS_PER_SOURCE - fromSource)
    for (const rendezvous of held) this.holds.set(rendezvous, [...this.at(rendezvous, nowMs), hold])
    return held
  }
}

export const rendezvous: StartService = () => {
  const table = new RendezvousTable()
  return {
    protocols: {
      async [RENDEZVOUS_PROTOCOL](channel, host) {
        const request = await channel.greeting(rendezvousRequest)
        if (request) channel.greet(table.answer(channel.peer, host, request, performance.now()))
        channel.close()
      },
    },
    close: () => undefined,
  }
}
