/** Cuts text that arrives in chunks into lines. One past the limit is given as `undefined`, without being kept. */
export class LineSplitter {
  private readonly decoder = new TextDecoder()
  private rest: string | undefined = ''

  constructor(private readonly maxLength: number) {}

  push(chunk: Uint8Array): (string | undefined)[] {
    const [first = '', ...others] = this.decoder.decode(chunk, { stream: true }).split('\n')
    const lines = [this.rest === undefined ? undefined : this.rest + first, ...others]
    const bounded = lines.map((line) =>
      line !== undefined && line.length <= this.maxLength ? line : undefined,
    )
    this.rest = bounded.pop()
    return bounded
  }

  /** The last line, if no newline followed it. */
  end(): (string | undefined)[] {
    return this.rest === '' ? [] : [this.rest]
  }
}

/** The lines of a stream, in the batches in which they arrive. Node's `readline` has no bound on a line. */
export async function* linesOf(
  chunks: AsyncIterable<Uint8Array>,
  maxLength: number,
): AsyncGenerator<(string | undefined)[]> {
  const splitter = new LineSplitter(maxLength)
  for await (const chunk of chunks) yield splitter.push(chunk)
  yield splitter.end()
}
