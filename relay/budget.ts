import type { Channel } from '../src/net/channel.ts'

type Holder = Pick<Channel, 'heldBytes' | 'abort'>

/** Bounds what many channels hold together, where each bounds only its own. */
export class Budget {
  /** As last seen. Readers catch up unseen, so the sum is checked afresh before anyone is cut off. */
  private readonly held = new Map<Holder, number>()
  private totalBytes = 0

  constructor(private readonly maxBytes: number) {}

  /** The caller owes this call whenever a channel sends, receives or closes. Whichever holds the most is cut off. */
  review(channel: Holder): void {
    this.count(channel)
    if (this.totalBytes <= this.maxBytes) return
    for (const other of this.held.keys()) this.count(other)
    if (this.totalBytes <= this.maxBytes) return
    const [largest] = [...this.held].reduce((most, next) => (next[1] > most[1] ? next : most))
    largest.abort()
  }

  private count(channel: Holder): void {
    const { heldBytes } = channel
    this.totalBytes += heldBytes - (this.held.get(channel) ?? 0)
    if (heldBytes > 0) this.held.set(channel, heldBytes)
    else this.held.delete(channel)
  }
}
