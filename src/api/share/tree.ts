import { MeshError } from '../../errors.ts'
import { below, caseless, faultIn, shown } from '../../files/path.ts'
import type { Secret } from '../../files/secret.ts'
import { fits } from '../../log/cbor.ts'
import { compareText, hash, type EntryId } from '../../log/ids.ts'
import {
  accesses,
  files,
  isWithin,
  ROOT,
  type Access,
  type Grade,
  type Place,
  type Version,
} from '../../room/file-records.ts'
import { authorOf } from '../../room/fold.ts'
import { gradeOf, isAtLeast, privateFolderOver } from '../../room/grants.ts'
import { utteranceOf } from '../../room/performatives.ts'
import { members, type Member } from '../../room/records.ts'
import { need, type State } from '../../room/state.ts'
import type { Share } from './share.ts'
import { checkUnlocked } from '../../room/locks.ts'
import { refusalError } from '../refusals.ts'

/** Encrypted names are padded to a multiple of this, so that their length says little. */
const NAME_BLOCK_BYTES = 32

/** A file as one participant sees it. */
export interface Found {
  readonly name: string
  readonly path: string
  /** In the same order on every peer. */
  readonly heads: readonly Version[]
}

export type Written = Version & { readonly replaces: readonly EntryId[]; readonly isVoid: boolean }

const joined = (folder: string, rest: string) => (folder === '' ? rest : `${folder}/${rest}`)

/** The room's files as one participant may see them. It turns names into places of the log, and back. */
export class Tree {
  constructor(
    readonly share: Share,
    private readonly member: EntryId,
  ) {}

  get view(): State {
    return this.share.room.engine.view()
  }

  get me(): Member {
    return need(this.view, members, this.member)
  }

  gradeAt(path: string): Grade {
    const { view } = this
    return gradeOf(view, need(view, members, this.member), path, this.share.room.nowMs)
  }

  mayRead({ path }: Pick<Place, 'path'>): boolean {
    return isAtLeast(this.gradeAt(path), 'read')
  }

  /** The refusal is the same whether or not anything is there. */
  locate(name: string, needed: Grade): Place {
    const grade = this.gradeAt(caseless(name))
    if (isAtLeast(grade, needed)) return this.placeOf(name)
    const message = `${this.me.name} has grade ${grade} on ${shown(name)}, and needs ${needed}`
    throw new MeshError(
      'not_authorized',
      message,
      `Ask for it with: mesh fs request <path> --grade ${needed}`,
    )
  }

  /** Grants and locks, before any work is spent on a write that the fold would refuse. */
  checkWritable(name: string, subtree = false): Place {
    const place = this.locate(name, 'write')
    const refusal = checkUnlocked(
      { state: this.view, author: this.me, timeMs: this.share.room.nowMs },
      place.path,
      subtree,
    )
    if (refusal) throw refusalError({ ...refusal, message: `${shown(name)}: ${refusal.message}` })
    return place
  }

  privateFolderOver({ path }: Pick<Place, 'path'>): Access | undefined {
    return privateFolderOver(this.view, path)
  }

  /** Notes whether this peer means a folder to be private. A grant made offline may yet turn out void. */
  intend(folder: string, isPrivate: boolean): void {
    const others = this.meantPrivate.filter((other) => other !== folder)
    this.share.room.remember('meant-private', isPrivate ? [...others, folder] : others)
  }

  /** Throws rather than let what was meant for a private folder go out in the clear. */
  checkNotExposed({ path, folder }: Place): void {
    const meant = folder ? undefined : this.meantPrivate.find((other) => isWithin(path, other))
    if (meant === undefined) return
    throw new MeshError(
      'folder_changed',
      `the grant that made ${shown(meant)} private went void, so what is put there would be public`,
      `Use a new private folder, or let it be public with: mesh fs grant everyone ${shown(meant)} write`,
    )
  }

  private get meantPrivate(): string[] {
    return this.share.room.recall<string[]>('meant-private') ?? []
  }

  /** The key to encrypt with there, if the folder is private. */
  secretForWriting(place: Place): Secret | undefined {
    const folder = place.folder && this.privateFolderOver(place)
    return folder && this.share.vault.forWriting(this.me, folder, 'read')
  }

  /** The place as an entry names it. In a private folder, that takes a key which only those who may see there now have. */
  named(place: Place, name: string): Place {
    const folder = place.folder && this.privateFolderOver(place)
    if (!folder) return place
    const secret = this.share.vault.forWriting(this.me, folder, 'see')
    const rest = below(name, folder.path)
    const padded = Buffer.alloc(Math.ceil(Buffer.byteLength(rest) / NAME_BLOCK_BYTES) * NAME_BLOCK_BYTES)
    padded.write(rest)
    return { ...place, name: `${secret.id}:${Buffer.from(secret.encrypt(padded)).toString('base64')}` }
  }

  /** Nothing for a name that is hidden from this participant, or that its writer made up to pass for another. */
  nameOf(place: Place): string | undefined {
    const name = place.folder ? this.decrypted(place) : place.name
    if (name === undefined || faultIn(name)) return undefined
    return (place.folder ? this.placeOf(name).path : caseless(name)) === place.path ? name : undefined
  }

  find({ path }: Pick<Place, 'path'>): Found | undefined {
    const named = this.view.get(files, path)?.heads.flatMap((head) => {
      const name = this.nameOf(head)
      return name === undefined ? [] : [{ head, name }]
    })
    const sorted = named?.sort((a, b) => compareText(a.head.id, b.head.id)) ?? []
    return sorted[0] && { name: sorted[0].name, path, heads: sorted.map(({ head }) => head) }
  }

  /** The files at or under a place, by name. */
  list({ path }: Pick<Place, 'path'>): Found[] {
    const found = this.view
      .live(files, (other) => !isWithin(other, path))
      .flatMap((file) => this.find(file) ?? [])
    return found.sort((a, b) => compareText(a.name, b.name))
  }

  isFolder(place: Pick<Place, 'path'>): boolean {
    if (place.path === ROOT || this.view.get(accesses, place.path)?.private) return true
    return !this.find(place) && this.list(place).length > 0
  }

  /** A write of that path, even a replaced or void one. An entry may name anything as what it replaces. */
  written(id: EntryId, path: string): Written | undefined {
    const { room } = this.share
    const logged = room.engine.replica.find(id, room.nowMs)
    const said = logged && utteranceOf(logged.entry)
    if (!logged || said?.kind !== 'file.write' || said.body.path !== path) return undefined
    return {
      ...said.body,
      id,
      author: authorOf(this.view, logged.entry),
      timeMs: logged.entry.timeMs,
      isVoid: logged.refusal !== undefined,
    }
  }

  private placeOf(name: string): Place {
    const path = caseless(name)
    const folder = this.privateFolderOver({ path })
    const secret = this.share.secret(folder?.private?.nameKey)
    if (!folder || !secret) return { path, name }
    const tokens = secret.tokensFor(caseless(below(name, folder.path)))
    return { path: joined(folder.path, tokens), name: '', folder: folder.private?.id }
  }

  private decrypted(place: Place): string | undefined {
    const folder = this.privateFolderOver(place)
    if (
      !folder?.private ||
      !isAtLeast(this.gradeAt(folder.path), 'see') ||
      caseless(folder.name) !== folder.path
    )
      return undefined
    const [id = '', encrypted = ''] = place.name.split(':')
    const secret =
      fits(hash, id) && this.share.vault.secret(folder.private.nameKey)
        ? this.share.vault.secretFor(id, { folder: folder.path, needs: 'see' })
        : undefined
    const rest = secret?.decrypt(Buffer.from(encrypted, 'base64'))
    return rest && joined(folder.name, rest.toString().replace(/\0+$/, ''))
  }
}
