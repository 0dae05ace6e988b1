import type { PublicKey } from '../../log/ids.ts'
import type { MailboxClient } from '../../net/mailbox-client.ts'
import {
  isNote,
  MAX_LABELS,
  MAX_PARCELS,
  OPENING,
  openingOf,
  type Full,
  type News,
  type Parcel,
} from '../../net/mailbox-protocol.ts'
import type { RoomKey } from './room-key.ts'

/** A card says what a member holds. A page has settled history, a letter provisional entries, and a chunk content. */
const KINDS = ['card', 'page', 'letter', 'chunk'] as const
export type Kind = (typeof KINDS)[number]

export interface Listed {
  readonly label: string
  readonly bytes: number
}

/** One box at a relay, in plain names and bodies. It keeps a list of what is there, which the relay's news updates. */
export class Box {
  readonly listed: Record<Kind, Map<string, Listed>> = {
    card: new Map(),
    page: new Map(),
    letter: new Map(),
    chunk: new Map(),
  }
  readonly notes = new Set<string>()
  /** The peers that have it open. */
  visitors: readonly PublicKey[] = []
  /** Grows whenever chunks have come, and whenever anything has gone. */
  arrivals = 0
  removals = 0

  constructor(
    readonly key: RoomKey,
    private readonly client: MailboxClient,
  ) {}

  async open(self: PublicKey): Promise<void> {
    const { client } = this
    const { box, opener } = this.key
    await client.ask({ type: 'open', box, proof: opener.sign(OPENING, openingOf(client.relay, self)) })
    await client.askAll((after) => ({ type: 'list', box, after }))
  }

  hear(news: Extract<News, { box: PublicKey }>): void {
    if (news.type === 'visitors') this.visitors = news.peers
    else if (news.type === 'added') for (const [label, bytes] of news.parcels) this.note(label, bytes)
    else for (const label of news.labels) this.note(label, undefined)
    if (news.type === 'dropped') this.removals++
    if (KINDS.reduce((sum, kind) => sum + this.listed[kind].size, this.notes.size) > MAX_PARCELS)
      this.client.close()
  }

  /** The label is the name encrypted, so equal names meet, and only members can read a listing. */
  wrap(kind: Kind, name: string, body: Uint8Array): Parcel {
    const { cipher } = this.key
    return [
      Buffer.from(cipher.encrypt(Buffer.from(`${kind} ${name}`))).toString('base64url'),
      cipher.encrypt(body),
    ]
  }

  /** What `parse` makes of a parcel. One that it cannot use is dropped, so that whoever has the real thing posts it. */
  async read<T>(
    kind: Kind,
    name: string,
    parse: (body: Uint8Array) => T | undefined,
  ): Promise<T | undefined> {
    const listed = this.listed[kind].get(name)
    const encrypted = listed && (await this.client.get(this.key.box, listed.label, listed.bytes))
    if (!encrypted) return undefined
    const body = this.key.cipher.decrypt(encrypted)
    const parsed = body && parse(body)
    if (parsed === undefined) await this.drop(kind, [name])
    return parsed
  }

  async put(parcels: Parcel[], percent: number): Promise<Full | undefined> {
    return (await this.client.ask({ type: 'put', box: this.key.box, parcels, percent })).full
  }

  async drop(kind: Kind, names: readonly string[]): Promise<void> {
    const labels = names.flatMap((name) => this.listed[kind].get(name)?.label ?? [])
    while (labels.length > 0)
      await this.client.ask({ type: 'drop', box: this.key.box, labels: labels.splice(0, MAX_LABELS) })
  }

  async leave(): Promise<void> {
    await this.client.ask({ type: 'leave', box: this.key.box })
  }

  private note(label: string, bytes: number | undefined): void {
    if (isNote(label)) return void this.notes[bytes === undefined ? 'delete' : 'add'](label)
    const [word, name = ''] =
      this.key.cipher.decrypt(Buffer.from(label, 'base64url'))?.toString().split(' ') ?? []
    const kind = KINDS.find((kind) => kind === word)
    if (!kind) return
    if (bytes === undefined) this.listed[kind].delete(name)
    else this.listed[kind].set(name, { label, bytes })
    if (kind === 'chunk' && bytes !== undefined) this.arrivals++
  }
}
