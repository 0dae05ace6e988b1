import { caseless } from '../../files/path.ts'
import { sha256 } from '../../log/crypto.ts'
import type { EntryId } from '../../log/ids.ts'
import type { OpenRoom } from '../open-room.ts'

interface Unsaved {
  readonly name: string
  readonly editor: EntryId
  /** Its updates are numbered from `first` up to `end`. */
  readonly first: number
  readonly end: number
}

export const unsavedIn = (room: OpenRoom) => room.recall<Unsaved[]>('drafts') ?? []

/** The edits to one live file that no version holds yet. Each is synced as it comes, so a crash loses none. */
export class Drafts {
  constructor(
    private readonly room: OpenRoom,
    private readonly name: string,
  ) {}

  get editor(): EntryId | undefined {
    return this.unsaved?.editor
  }

  get count(): number {
    const { first = 0, end = 0 } = this.unsaved ?? {}
    return end - first
  }

  updates(): Uint8Array[] {
    const first = this.unsaved?.first ?? 0
    return Array.from({ length: this.count }, (_, at) =>
      Buffer.from(this.room.recall<string>(this.keyOf(first + at)) ?? '', 'base64'),
    )
  }

  add(update: Uint8Array, editor: EntryId): void {
    const { first = 0, end = 0 } = this.unsaved ?? {}
    this.room.remember(this.keyOf(end), Buffer.from(update).toString('base64'))
    this.note({ name: this.name, editor, first, end: end + 1 })
  }

  dropFirst(count: number): void {
    const { unsaved } = this
    if (!unsaved) return
    const first = unsaved.first + count
    for (let at = unsaved.first; at < first; at++) this.room.remember(this.keyOf(at), undefined)
    this.note(first < unsaved.end ? { ...unsaved, first } : undefined)
  }

  private get unsaved(): Unsaved | undefined {
    return unsavedIn(this.room).find((other) => this.isOurs(other))
  }

  private isOurs({ name }: Unsaved): boolean {
    return caseless(name) === caseless(this.name)
  }

  private note(unsaved: Unsaved | undefined): void {
    const all = [
      ...unsavedIn(this.room).filter((other) => !this.isOurs(other)),
      ...(unsaved ? [unsaved] : []),
    ]
    this.room.remember('drafts', all.length > 0 ? all : undefined)
    // Only to start the sync: a failure of the disk is reported where it happens.
    this.room.synced().catch(() => undefined)
  }

  private keyOf(number: number): string {
    return `draft/${sha256(caseless(this.name))}/${number}`
  }
}
