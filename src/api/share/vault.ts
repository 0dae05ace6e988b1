import { Secret } from '../../files/secret.ts'
import { MAX_LIST_LENGTH } from '../../limits.ts'
import { commitmentTo } from '../../log/crypto.ts'
import type { Entry } from '../../log/entry.ts'
import type { EntryId, Hash } from '../../log/ids.ts'
import { accesses, boxes, folderSecrets, type Access, type Grade } from '../../room/file-records.ts'
import { gradeOf, isAtLeast } from '../../room/grants.ts'
import { members, signingKeys, type Member } from '../../room/records.ts'
import { presentMembers } from '../../room/roles.ts'
import { need, type State } from '../../room/state.ts'
import type { Keyring } from '../../store/keyring.ts'
import type { OpenRoom } from '../open-room.ts'

/** After any of these, someone may have been sent keys who is no reader by the time of the next write. */
const CHANGES_READERS = /^(file\.(grant|revoke)|role\.|member\.|agent\.add|key\.rotate)/

/** The content key that this peer made for each private folder, and whom it was meant for. */
type Writing = Record<string, { readonly secret: Hash; readonly readers: string }>

/** The keys of private folders that this peer holds. It passes them on to those whose grant has settled. */
export class Vault {
  private readonly known = new Map<Hash, Secret>()
  /** Entries that may call for keys to be sent once they settle. */
  private unsettled: EntryId[]

  constructor(
    private readonly room: OpenRoom,
    private readonly keyring: Keyring,
  ) {
    this.unsettled = [
      room.id,
      ...room.engine.replica.tail
        .order()
        .filter(concernsKeys)
        .map(({ id }) => id),
    ]
  }

  notice(entry: Entry): void {
    if (concernsKeys(entry)) this.unsettled.push(entry.id)
    if (CHANGES_READERS.test(entry.kind)) this.room.remember('writing', undefined)
  }

  secret(id: Hash): Secret | undefined {
    if (!this.known.has(id)) {
      const stored = this.room.recall<string>(`secret/${id}`)
      const secret = stored === undefined ? this.unseal(id) : new Secret(Buffer.from(stored, 'base64'))
      if (secret) this.known.set(id, secret)
    }
    return this.known.get(id)
  }

  /** It is synced with or before any entry that names it. */
  create(): Secret {
    const secret = new Secret()
    this.room.remember(`secret/${secret.id}`, secret.bytes.toString('base64'))
    return secret
  }

  /** Only ever a key of this peer's own making, and a new one whenever the readers may differ from its recipients. */
  forWriting(writer: Member, folder: Access): Secret {
    const { room } = this
    const entitled = this.holdersOf(room.engine.view(), folder, 'read')
    const readers = entitled.map(({ signer }) => signer).join()
    const writing = room.recall<Writing>('writing')
    const current = writing?.[`/${folder.path}`]
    const usable = current?.readers === readers ? this.secret(current.secret) : undefined
    if (usable) return usable
    const secret = this.create()
    room.remember('writing', { ...writing, [`/${folder.path}`]: { secret: secret.id, readers } })
    const others = this.settledAmong(entitled, folder, 'read').filter(({ id }) => id !== writer.id)
    this.send(
      writer,
      folder,
      [writer, ...others].map((member) => [secret, member]),
    )
    return secret
  }

  /** The caller owes this call whenever the room has changed. */
  passOn(): void {
    const { room } = this
    const provisional = this.unsettled.filter((id) => room.engine.replica.tail.get(id))
    if (provisional.length === this.unsettled.length) return
    this.unsettled = provisional
    for (const folder of room.settled.live(accesses)) if (folder.private) this.sendOwed(folder)
  }

  private sendOwed(folder: Access): void {
    const view = this.room.engine.view()
    const sets = view.live(folderSecrets).filter((known) => known.folder === folder.path)
    for (const needed of ['see', 'read'] as const) {
      const entitled = this.holdersOf(view, folder, needed)
      const sender = this.room.hosted(view).find(({ id }) => entitled.some((member) => member.id === id))
      const owed = this.settledAmong(entitled, folder, needed).flatMap((member) =>
        sets.flatMap(({ id, sentTo }): [Secret, Member][] => {
          const secret =
            (id === folder.private?.nameKey) === (needed === 'see') &&
            !sentTo.includes(member.signer) &&
            this.secret(id)
          return secret ? [[secret, member]] : []
        }),
      )
      if (sender) this.send(sender, folder, owed)
    }
  }

  private holdersOf(state: State, { path }: Access, needed: Grade): Member[] {
    return presentMembers(state).filter((member) =>
      isAtLeast(gradeOf(state, member, path, this.room.nowMs), needed),
    )
  }

  /** A key cannot be taken back, so it goes out only on a grant that cannot be. */
  private settledAmong(entitled: readonly Member[], folder: Access, needed: Grade): Member[] {
    const { settled } = this.room
    if (settled.get(accesses, folder.path)?.private?.id !== folder.private?.id) return []
    const signers = new Set(this.holdersOf(settled, folder, needed).map(({ signer }) => signer))
    return entitled.filter(({ signer }) => signers.has(signer))
  }

  private send(sender: Member, { path }: Access, owed: readonly [Secret, Member][]): void {
    const { engine } = this.room
    const sealed = owed.flatMap(([secret, { signer }]) => {
      const box = secret.sealTo(need(engine.view(), signingKeys, signer).key)
      return box ? [{ secret: secret.id, to: signer, box }] : []
    })
    const author = this.room.authorFor(sender)
    while (author && sealed.length > 0)
      engine.write(author, 'file.keys', { path, boxes: sealed.splice(0, MAX_LIST_LENGTH) }, true)
  }

  private unseal(id: Hash): Secret | undefined {
    const view = this.room.engine.view()
    const hosted = new Set(this.room.hosted(view).map((member) => member.peer))
    for (const to of view.get(folderSecrets, id)?.sentTo ?? []) {
      const { key, member } = need(view, signingKeys, to)
      const peer = view.get(members, member)?.peer
      const seed = peer && hosted.has(peer) ? this.keyring.seed(commitmentTo(key)) : undefined
      const opened = seed && boxes.from(view, `${id}:${to}`).map((box) => Secret.from(box, seed))
      const secret = opened?.find((candidate) => candidate?.id === id)
      if (secret) return secret
    }
    return undefined
  }
}

const concernsKeys = ({ kind }: Entry) => kind === 'file.keys' || CHANGES_READERS.test(kind)
