import { Secret } from '../../files/secret.ts'
import { MAX_LIST_LENGTH } from '../../limits.ts'
import { commitmentTo } from '../../log/crypto.ts'
import type { Entry } from '../../log/entry.ts'
import type { EntryId, Hash } from '../../log/ids.ts'
import {
  accesses,
  boxes,
  folderSecrets,
  secretKey,
  type Access,
  type Grade,
  type Purpose,
} from '../../room/file-records.ts'
import { gradeOf, isAtLeast } from '../../room/grants.ts'
import { signingKeys, type Member } from '../../room/records.ts'
import { presentMembers } from '../../room/roles.ts'
import { need, type State } from '../../room/state.ts'
import type { Keyring } from '../../store/keyring.ts'
import type { OpenRoom } from '../open-room.ts'

/** After any of these, someone may have been sent keys who is no reader by the time of the next write. */
const CHANGES_READERS = /^(file\.(grant|revoke)|role\.|member\.|agent\.add|key\.rotate)/

/** The keys that this peer made for each private folder, and whom each was meant for. */
type Writing = Record<string, { readonly secret: Hash; readonly holders: string }>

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

  /** Whoever decrypts with it owes the check that its purpose is the one at hand: see `secretFor`. */
  secret(id: Hash): Secret | undefined {
    if (!this.known.has(id)) {
      const stored = this.room.recall<Purpose & { bytes: string }>(`secret/${id}`)
      const secret = stored ? new Secret(stored, Buffer.from(stored.bytes, 'base64')) : this.unseal(id)
      if (secret) this.known.set(id, secret)
    }
    return this.known.get(id)
  }

  /** An entry may name any key. Using one of another folder would decrypt that folder's content into this place. */
  secretFor(id: Hash, { folder, needs }: Purpose): Secret | undefined {
    const secret = this.secret(id)
    return secret?.purpose.folder === folder && secret.purpose.needs === needs ? secret : undefined
  }

  /** It is synced with or before any entry that names it. */
  create(purpose: Purpose): Secret {
    const secret = new Secret(purpose)
    this.room.remember(`secret/${secret.id}`, { ...purpose, bytes: secret.bytes.toString('base64') })
    return secret
  }

  /** Only ever a key of this peer's own making, and a new one whenever those entitled may differ from its recipients. */
  forWriting(writer: Member, folder: Access, needs: Purpose['needs']): Secret {
    const { room } = this
    const entitled = this.holdersOf(room.engine.view(), folder, needs)
    const holders = entitled.map(({ signer }) => signer).join()
    const writing = room.recall<Writing>('writing')
    const slot = `${needs}:${folder.path}`
    const usable = writing?.[slot]?.holders === holders ? this.secret(writing[slot].secret) : undefined
    if (usable) return usable
    const secret = this.create({ folder: folder.path, needs })
    room.remember('writing', { ...writing, [slot]: { secret: secret.id, holders } })
    const others = this.settledAmong(entitled, folder, needs).filter(({ id }) => id !== writer.id)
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
        sets.flatMap((known): [Secret, Member][] => {
          const secret =
            known.needs === needed && !known.sentTo.includes(member.signer) && this.secretFor(known.id, known)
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
      return box ? [{ secret: secret.id, needs: secret.purpose.needs, to: signer, box }] : []
    })
    const author = this.room.authorFor(sender)
    while (author && sealed.length > 0)
      engine.write(author, 'file.keys', { path, boxes: sealed.splice(0, MAX_LIST_LENGTH) }, 'afterSync')
  }

  private unseal(id: Hash): Secret | undefined {
    const view = this.room.engine.view()
    for (const known of view.live(folderSecrets, (key) => !key.startsWith(id))) {
      for (const to of known.sentTo) {
        const seed = this.keyring.seed(commitmentTo(need(view, signingKeys, to).key))
        const opened =
          seed && boxes.from(view, `${to}:${secretKey(known)}`).map((box) => Secret.from(box, seed, known))
        const secret = opened?.find((candidate) => candidate?.id === id)
        if (secret) return secret
      }
    }
    return undefined
  }
}

const concernsKeys = ({ kind }: Entry) => kind === 'file.keys' || CHANGES_READERS.test(kind)
