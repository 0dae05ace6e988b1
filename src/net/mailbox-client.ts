import { setImmediate as nextTurn } from 'node:timers/promises'
import { CHUNK_BYTES } from '../limits.ts'
import { decodeCbor, encodeCbor } from '../log/cbor.ts'
import type { PublicKey } from '../log/ids.ts'
import type { Channel } from './channel.ts'
import { fromRelay, type Answer, type News, type Request } from './mailbox-protocol.ts'

/** How much may be on its way from the relay. Circuits share the connection, and wait behind no more than this. */
const WINDOW_BYTES = 8 * CHUNK_BYTES
const WINDOW_PARCELS = 128

export class HungUp extends Error {}

/** Requests to one relay's mailboxes. Once the channel is closed, they fail with `HungUp`. */
export class MailboxClient {
  readonly closed: Promise<void>
  private readonly waiting = new Map<number, (answer?: Answer) => void>()
  private asked = 0
  private readonly queue: (() => void)[] = []
  private readonly fetching = { parcels: 0, bytes: 0 }

  constructor(
    private readonly channel: Channel,
    onNews: (news: News) => void,
  ) {
    this.closed = new Promise((resolve) =>
      channel.listen({
        onBytes: () => undefined,
        onFrame: (frame) => {
          const said = decodeCbor(frame, fromRelay)
          if (!said) channel.abort()
          else if (said.type === 'answer') this.waiting.get(said.to)?.(said)
          else onNews(said)
        },
        onClose: () => {
          for (const settle of this.waiting.values()) settle()
          resolve()
        },
      }),
    )
  }

  get relay(): PublicKey {
    return this.channel.peer
  }

  get isClosed(): boolean {
    return this.channel.isClosed
  }

  ask(request: Request): Promise<Answer> {
    if (this.isClosed) return Promise.reject(new HungUp())
    const number = this.asked++
    return new Promise((resolve, reject) => {
      this.waiting.set(number, (answer) => {
        this.waiting.delete(number)
        if (answer) resolve(answer)
        else reject(new HungUp())
      })
      this.channel.send(encodeCbor([number, request]))
    })
  }

  /** For a request whose results come as news, a page at a time. */
  async askAll(request: (after: string) => Request): Promise<void> {
    for (let after: string | undefined = ''; after !== undefined;)
      ({ after } = await this.ask(request(after)))
  }

  /** A parcel that was listed with this size, unless it has gone since. */
  async get(box: PublicKey, label: string, bytes: number): Promise<Uint8Array | undefined> {
    const { fetching } = this
    while (fetching.parcels >= WINDOW_PARCELS || fetching.bytes >= WINDOW_BYTES)
      await new Promise<void>((resolve) => this.queue.push(resolve))
    fetching.parcels++
    fetching.bytes += bytes
    try {
      const { body } = await this.ask({ type: 'get', box, label })
      // Several may come in one read, and a claim should not wait for them all to be decrypted.
      if (bytes >= CHUNK_BYTES) await nextTurn()
      return body
    } finally {
      fetching.parcels--
      fetching.bytes -= bytes
      this.queue.shift()?.()
    }
  }

  close(): void {
    this.channel.close()
  }
}
