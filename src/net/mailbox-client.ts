import { decodeCbor, encodeCbor } from '../log/cbor.ts'
import type { PublicKey } from '../log/ids.ts'
import type { Channel } from './channel.ts'
import { fromRelay, type Answer, type News, type Request } from './mailbox-protocol.ts'

export class HungUp extends Error {}

/** Requests to one relay's mailboxes. Once the channel is closed, they fail with `HungUp`. */
export class MailboxClient {
  readonly closed: Promise<void>
  private readonly waiting = new Map<number, (answer?: Answer) => void>()
  private asked = 0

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

  close(): void {
    this.channel.close()
  }
}
