import { sha256 } from '../../src/log/crypto.ts'
import { decodeBlock } from '../../src/seal/certificate.ts'
import type { Peer } from './peer.ts'
import type { Message, Sent, Watcher } from './watcher.ts'
import type { World } from './world.ts'

function entriesIn(message: Message): readonly Uint8Array[] {
  if (message.type !== 'page') return message.type === 'entries' ? message.entries : []
  return [...message.blocks.flatMap((block) => decodeBlock(block)?.entries ?? []), ...message.entries]
}

/** Counts all that is sent from now on. */
export class Traffic implements Watcher {
  messages = 0
  bytes = 0
  readonly types = new Set<Message['type']>()
  readonly receivers = new Set<Peer>()
  /** For each peer and entry, how often the one was sent the other. */
  readonly receipts = new Map<string, number>()

  constructor(world: World) {
    world.watchers.push(this)
  }

  onSend({ to, frame, messages }: Sent): void {
    this.messages += messages.length
    this.bytes += frame.length
    this.receivers.add(to)
    for (const message of messages) {
      this.types.add(message.type)
      for (const entry of entriesIn(message)) {
        const key = to.name + sha256(entry)
        this.receipts.set(key, (this.receipts.get(key) ?? 0) + 1)
      }
    }
  }
}
