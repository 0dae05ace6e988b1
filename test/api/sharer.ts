import { join } from 'node:path'
import { expect } from 'vitest'
import { dispatch } from '../../src/api/dispatch.ts'
import { LocalPeer } from '../../src/api/local-peer.ts'
import type { OpenRoom } from '../../src/api/open-room.ts'
import { contentFrom, piecesOf } from '../../src/files/content.ts'
import type { Client, Input, Output } from '../../src/index.ts'
import { invariant, present } from '../../src/invariant.ts'
import type { Body, Kind } from '../../src/room/performatives.ts'
import { eventually, found, gather, inStep, Peer, scratch } from '../peer/stage.ts'
import { fill } from './disk.ts'

export async function bytesAt(peer: Peer, path: string, more: Partial<Input<'fs.cat'>> = {}) {
  const pieces: Buffer[] = []
  await peer.call(
    'fs.cat',
    { path, ...more },
    { onItems: (items) => void pieces.push(...items.map(({ base64 }) => Buffer.from(base64, 'base64'))) },
  )
  return Buffer.concat(pieces)
}

export const textAt = async (...where: Parameters<typeof bytesAt>) => (await bytesAt(...where)).toString()

/** A peer with a working folder. It can also write what no command would, as a faulty peer might. */
export class Sharer extends Peer {
  readonly folder = scratch()
  private local?: LocalPeer

  get peer(): LocalPeer {
    return present(this.local, 'a running peer')
  }

  get room(): OpenRoom {
    return present(this.local?.rooms[0], 'a running peer in a room')
  }

  get share() {
    return this.peer.shareOf(this.room)
  }

  cat = (path: string, more?: Partial<Input<'fs.cat'>>) => textAt(this, path, more)
  sync = (dir = this.folder) => this.call('fs.sync', { dir })
  names = async (path?: string) => (await this.call('fs.ls', { path })).files.map((file) => file.path)

  /** Saves a file in the working folder, and puts it. */
  put(path: string, content: string | Uint8Array, more: Partial<Input<'fs.put'>> = {}) {
    return this.call('fs.put', {
      local: join(fill(this.folder, { [path]: content }), path),
      to: path,
      ...more,
    })
  }

  get(path = '/') {
    return this.call('fs.get', { path, into: this.folder })
  }

  grant(subject: string, path: string, grade: Input<'fs.grant'>['grade']) {
    return this.call('fs.grant', { subject, path, grade, as: this.name })
  }

  async keep(bytes: Uint8Array) {
    const content = await contentFrom(piecesOf(bytes), undefined, this.share.store)
    await this.share.store.flush()
    return content
  }

  forge<K extends Kind>(kind: K, body: Body<K>): void {
    const written = this.room.engine.write(present(this.room.anyAuthor(), 'an author'), kind, body)
    invariant('entry' in written, `${kind} is written`)
  }

  protected override async open(): Promise<Client> {
    const peer = (this.local = await LocalPeer.open(this.home))
    return {
      call: (operation, input, options = {}) => dispatch(peer, operation, input, options),
      close: () => peer.close(),
    }
  }
}

export const oneSharer = () => found(new Sharer('ann'))
export const twoSharers = () => gather(new Sharer('ann'), new Sharer('bob'))
export const threeSharers = () => gather(new Sharer('ann'), new Sharer('bob'), new Sharer('cy'))

/** Until all hold the same settled entries, and the content that these name. */
export async function allCopied(...peers: Sharer[]): Promise<void> {
  await inStep(...peers)
  await eventually(() => expect(peers.filter(({ share }) => share.copier.backlog > 0)).toHaveLength(0))
}

export const failuresIn = ({ failed }: Pick<Output<'fs.get'>, 'failed'>) =>
  Object.fromEntries(failed.map(({ path, error }) => [path, error.code]))
