import { inUtf8 } from './decoding.ts'

const NEWLINE = 0x0a

/** Without its newline. `undefined` stands for one past the limit. */
export type Line = Buffer | undefined

/** Cuts bytes that arrive in chunks into lines. One past the limit is told of at once, since it may never end. */
export class LineSplitter {
  private parts: Uint8Array[] = []
  private size = 0

  constructor(private readonly maxBytes: number) {}

  push(chunk: Uint8Array): Line[] {
    const lines: Line[] = []
    for (let start = 0; start < chunk.length;) {
      const newline = chunk.indexOf(NEWLINE, start)
      const part = chunk.subarray(start, newline < 0 ? undefined : newline)
      const wasTooLong = this.size > this.maxBytes
      this.size += part.length
      if (this.size <= this.maxBytes) this.parts.push(part)
      else if (!wasTooLong) lines.push(undefined)
      if (newline < 0) break
      if (this.size <= this.maxBytes) lines.push(Buffer.concat(this.parts))
      this.parts = []
      this.size = 0
      start = newline + 1
    }
    return lines
  }

  /** The last line, if no newline followed it. */
  end(): Line[] {
    return this.size === 0 ? [] : this.push(Uint8Array.of(NEWLINE))
  }
}

/** The lines of someone's file or pipe, in the batches in which they arrive. Node's `readline` has no bound on a line. */
export async function* linesOf(chunks: AsyncIterable<Uint8Array>, maxBytes: number): AsyncGenerator<Line[]> {
  const splitter = new LineSplitter(maxBytes)
  for await (const chunk of inUtf8(chunks)) yield splitter.push(chunk)
  yield splitter.end()
}
