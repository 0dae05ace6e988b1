import { MeshError } from '../../errors.ts'
import { SECOND_MS } from '../../limits.ts'
import type { EntryId } from '../../log/ids.ts'
import type { TransferProgress, TransferReport } from '../results.ts'
import type { Call } from '../call.ts'
import { Copies } from './copies.ts'
import type { Tree } from './tree.ts'

const PROGRESS_MS = SECOND_MS / 5

/** The tally of one command that moves files. A file that fails is noted, and the others go on. */
export class Transfer {
  readonly report: TransferReport = {
    sent: [],
    received: [],
    removed: [],
    unchanged: 0,
    behind: [],
    merged: [],
    conflicts: [],
    skipped: [],
    failed: [],
  }
  /** The last entry that it wrote. */
  entry?: EntryId
  /** The entries on which its result rests, by file. */
  readonly awaited: [path: string, entry: EntryId][] = []
  private readonly faults = new Set<string>()
  private bytes = 0
  private toldMs = performance.now()

  constructor(
    readonly signal: AbortSignal | undefined,
    private readonly onProgress?: (progress: TransferProgress[]) => unknown,
  ) {}

  /** A file that needed nothing done. */
  leave(path: string, isBehind = false): void {
    if (isBehind) this.report.behind.push(path)
    else this.report.unchanged++
  }

  fail(path: string, cause: unknown): void {
    const error = MeshError.from(cause)
    // These are not about one file.
    if (error.code === 'internal' || error.code === 'daemon') throw cause
    const failure = {
      path,
      error: {
        ...error.toJSON(),
        message: error.message.includes(path) ? error.message : `${path}: ${error.message}`,
      },
    }
    const list = error.code === 'not_a_file' ? this.report.skipped : this.report.failed
    // Several steps may meet one fault.
    if (!this.faults.has(failure.error.message)) list.push(failure)
    this.faults.add(failure.error.message)
  }

  async attempt(path: string, work: () => Promise<void> | void): Promise<void> {
    this.checkWanted()
    try {
      await work()
    } catch (error) {
      this.fail(path, error)
    }
  }

  /** For a command about one file, its failure is the command's. */
  throwIfFailed(): void {
    const [failure] = [...this.report.failed, ...this.report.skipped]
    if (failure) throw MeshError.parse(failure.error)
  }

  count(piece: Uint8Array): Uint8Array {
    this.checkWanted()
    this.bytes += piece.length
    this.tell()
    return piece
  }

  tell(): void {
    if (performance.now() - this.toldMs < PROGRESS_MS) return
    this.toldMs = performance.now()
    this.onProgress?.([{ files: this.report.sent.length + this.report.received.length, bytes: this.bytes }])
  }

  private checkWanted(): void {
    if (this.signal?.aborted)
      throw new MeshError(
        'daemon',
        'the command was interrupted',
        'Run it again, and it goes on where it stopped.',
      )
  }
}

/** All that one command needs to move files. */
export interface Mover {
  readonly call: Call
  readonly tree: Tree
  readonly copies: Copies
  readonly transfer: Transfer
}

export function moverFor(call: Call, onProgress?: (progress: TransferProgress[]) => unknown): Mover {
  const { tree } = call
  return { call, tree, copies: new Copies(tree), transfer: new Transfer(call.signal, onProgress) }
}
