import type { ResidentRows } from '../../engine/layout.ts'
import { MeshError } from '../../errors.ts'
import { ChunkStore } from '../../files/chunk-store.ts'
import { missingFrom, readContent } from '../../files/content.ts'
import { Copier } from '../../files/copier.ts'
import type { Secret } from '../../files/secret.ts'
import type { Entry } from '../../log/entry.ts'
import type { EntryId, Hash } from '../../log/ids.ts'
import type { Lane, Neighbour } from '../../net/lane.ts'
import { ROOT, type Content } from '../../room/file-records.ts'
import { privateFolderOver } from '../../room/grants.ts'
import { planIn } from '../../room/plan-records.ts'
import { members, signingKeys } from '../../room/records.ts'
import type { Home } from '../../store/home.ts'
import type { OpenRoom } from '../open-room.ts'
import { nameIn } from '../views/entries.ts'
import type { LiveFiles } from './live-files.ts'
import { Vault } from './vault.ts'

/** Content with who wrote it and, in a private folder, its path and the key that it is encrypted with. */
export interface Authored {
  readonly content: Content
  readonly author: EntryId
  readonly secret?: Hash
  readonly path?: string
}

/** What a room has beside its log: content, the keys of private folders, and live documents. */
export class Share {
  readonly store: ChunkStore
  readonly copier: Copier
  readonly vault: Vault
  readonly lanes: readonly Lane[]
  readonly neighbours = new Set<Neighbour>()
  /** Grows whenever the files that can be read here may have changed. */
  changes = 0
  private live?: LiveFiles

  constructor(
    readonly room: OpenRoom,
    home: Home,
    resident: ResidentRows,
    readonly onFault: (error: unknown) => void,
  ) {
    const { engine } = room
    const store = (this.store = new ChunkStore(`${home.roomPath(room.id)}.chunks`, room))
    const peerOf = (signer: EntryId | null) => {
      const member = signer && room.settled.get(signingKeys, signer)?.member
      return member ? room.settled.get(members, member)?.peer : undefined
    }
    const onCopied = () => {
      this.changes++
      this.live?.refresh()
      room.synced().then(() => room.onChange(), onFault)
    }
    this.copier = new Copier({ store, journal: engine.journal, peerOf, onCopied, onFault }, resident)
    this.vault = new Vault(room, home.keyring)
    this.lanes = [this.copier.exchange, { open: (neighbour) => this.openLiveLane(neighbour) }]
    // Content is copied even for a void entry, and someone met in a plan must not be able to fill the disk so.
    if (!planIn(room.settled)) room.onEntry = (entry) => this.notice(entry)
    room.watch(() => this.vault.passOn())
    if (room.recall('drafts') !== undefined) this.liveFiles().then((live) => live.saveDrafts(), onFault)
  }

  /** Yjs is loaded only for those who edit live. */
  async liveFiles(): Promise<LiveFiles> {
    const { LiveFiles } = await import('./live-files.ts')
    return (this.live ??= new LiveFiles(this))
  }

  isHere(content: Content): boolean {
    return missingFrom(this.store, content).length === 0
  }

  secret(id: Hash | undefined): Secret | undefined {
    const secret = id && this.vault.secret(id)
    if (secret || !id) return secret
    const hint =
      'It comes once the grant is settled and a peer that has the key has been online. See with: mesh status'
    throw new MeshError('key_pending', 'a key of that private folder has not arrived', hint)
  }

  /** That key, if it has arrived and is for the content of the private folder over this path. */
  contentKeyAt(path: string, id: Hash): Secret | undefined {
    const folder = privateFolderOver(this.room.engine.view(), path)
    return folder && this.vault.secretFor(id, { folder: folder.path, needs: 'read' })
  }

  /** The content, piece by piece. What has not arrived is first asked of the peers in reach, if `mayFetch`. */
  async open(
    { content, author, secret, path = ROOT }: Authored,
    mayFetch = true,
  ): Promise<Iterable<Uint8Array>> {
    const key = this.secret(secret)
    if (secret && key !== this.contentKeyAt(path, secret))
      throw new MeshError(
        'damaged',
        'it names a key that is not of its folder',
        'Its author did not write it with meshlog. Replace it with: mesh fs put --force',
      )
    const view = this.room.engine.view()
    const [name, peer] = [nameIn(view, author), view.get(members, author)?.peer]
    if (this.isHere(content) || (mayFetch && (await this.copier.ensure(content, peer))))
      return readContent(this.store, content, key)
    const hint = `It is copied by itself once ${name}'s peer, or another that has it, is in reach. See with: mesh fs status`
    throw new MeshError('content_missing', `its content has not arrived; ${name}, who wrote it, has it`, hint)
  }

  async bytes(authored: Authored, mayFetch = true): Promise<Buffer> {
    return Buffer.concat([...(await this.open(authored, mayFetch))])
  }

  async saveLiveFiles(): Promise<void> {
    await this.live?.close()
  }

  async close(): Promise<void> {
    await this.saveLiveFiles()
    this.copier.stop()
    await this.store.close()
  }

  private notice(entry: Entry): void {
    if (entry.kind === 'request') return
    this.copier.notice(entry)
    this.vault.notice(entry)
    if (!entry.kind.startsWith('file.')) return
    this.changes++
    this.live?.refresh()
  }

  private openLiveLane(neighbour: Neighbour) {
    this.neighbours.add(neighbour)
    this.live?.greet(neighbour)
    return {
      receive: (frame: Uint8Array) => this.live?.receive(neighbour, frame),
      close: () => void this.neighbours.delete(neighbour),
    }
  }
}
