import { isUtf8 } from 'node:buffer'
import { appendFileSync, readdirSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import type { Delivery } from '../../src/api/worker.ts'
import { caseless } from '../../src/files/path.ts'
import { MAX_INLINE_OUTPUT_BYTES, MAX_OUTPUT_BYTES } from '../../src/limits.ts'
import { safe } from '../cli/terminal.ts'

/** How much of the end of standard error goes into the reason for a release. */
const REASON_LENGTH = 1000

/** A command's standard output: in memory while it is short, and on disk from then on. */
export class Output {
  private readonly chunks: Buffer[] = []
  private size = 0
  private spill: string

  constructor(private readonly folder: string) {
    this.spill = join(folder, 'spill')
  }

  add(chunk: Buffer): void {
    this.size += chunk.length
    if (this.size > MAX_OUTPUT_BYTES)
      throw new Error(
        `the command printed more than ${MAX_OUTPUT_BYTES / 2 ** 20} MiB; a larger result goes in MESH_OUT`,
      )
    this.chunks.push(chunk)
    if (this.size > MAX_INLINE_OUTPUT_BYTES) this.flush()
  }

  /** Short text is the delivery's note. Anything else is a file beside those in `out`. */
  delivery(out: string): Delivery {
    const names = readdirSync(out).map(caseless)
    const hasFiles =
      names.length > 0 &&
      readdirSync(out, { recursive: true, withFileTypes: true }).some((entry) => !entry.isDirectory())
    const dir = hasFiles ? out : undefined
    const bytes = Buffer.concat(this.chunks)
    if (bytes.length === this.size && isUtf8(bytes))
      return { dir, artifact: dir ? undefined : 'exit 0', body: bytes.toString() }

    this.flush()
    let name = 'stdout'
    for (let copy = 2; names.includes(name); copy++) name = `stdout-${copy}`
    const file = join(this.folder, name)
    renameSync(this.spill, file)
    this.spill = file
    return { dir, file, body: `The output is in the file ${name} (${this.size} bytes).` }
  }

  discard(): void {
    rmSync(this.spill, { force: true })
  }

  private flush(): void {
    for (const chunk of this.chunks.splice(0)) appendFileSync(this.spill, chunk)
  }
}

/** Passes a command's standard error on as harmless text, since it may quote the task, and keeps its end. */
export class Complaints {
  private readonly decoder = new TextDecoder()
  private tail = ''

  get last(): string {
    return this.tail.replace(/^[\udc00-\udfff]/, '').trim()
  }

  add(chunk: Buffer): void {
    const text = this.decoder.decode(chunk, { stream: true })
    this.tail = (this.tail + text).slice(-REASON_LENGTH)
    process.stderr.write(text.replaceAll('\r\n', '\n').replace(/[^\n\t]+/g, safe))
  }
}
