import type { Entry } from '../../../src/log/entry.ts'
import type { EntryId } from '../../../src/log/ids.ts'
import { files, locks } from '../../../src/room/file-records.ts'
import { utteranceOf } from '../../../src/room/performatives.ts'
import type { State } from '../../../src/room/state.ts'
import { check, short } from './violation.ts'

const overlap = (a: string, b: string) => `${a}/`.startsWith(`${b}/`) || `${b}/`.startsWith(`${a}/`)

/** A naive account of versions and locks: none is lost, and no two holders' locks ever meet. */
export class FileModel {
  private readonly current = new Set<EntryId>()
  private readonly fences = new Map<string, number>()

  applied(entry: Entry): void {
    const { kind, body } = utteranceOf(entry)
    const replaced =
      kind === 'file.write'
        ? body.replaces
        : kind === 'file.delete'
          ? body.files.flatMap(([, ids]) => ids)
          : []
    for (const id of replaced) this.current.delete(id)
    if (kind === 'file.write') this.current.add(entry.id)
  }

  sealed(state: State): void {
    const shown = state.live(files).flatMap(({ heads }) => heads.map(({ id }) => id))
    const isWhole = shown.length === this.current.size && shown.every((id) => this.current.has(id))
    check(isWhole, 'settled', () => 'a version that nothing replaced is gone, or a replaced one is back')
    const held = state.live(locks)
    for (const { id, path, holder, fence } of held) {
      const isAlone = held.every((other) => other.holder === holder || !overlap(path, other.path))
      check(isAlone, 'settled', () => `lock ${short(id)} has a second holder`)
      check(fence >= (this.fences.get(path) ?? 0), 'settled', () => `the fence of ${path} went back`)
      this.fences.set(path, fence)
    }
  }
}
