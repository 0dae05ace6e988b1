/** What a byte-order mark announces. PowerShell's `>` and Notepad's "Unicode" write UTF-16. */
function encodingOf([first, second]: Uint8Array): 'utf-8' | 'utf-16le' | 'utf-16be' {
  if (first === 0xff && second === 0xfe) return 'utf-16le'
  return first === 0xfe && second === 0xff ? 'utf-16be' : 'utf-8'
}

/** A file's text without its byte-order mark. What cannot be read becomes U+FFFD. */
export const decodeText = (bytes: Uint8Array) => new TextDecoder(encodingOf(bytes)).decode(bytes)

const UTF8_MARK = Buffer.from('\ufeff')

/** A stream of text as UTF-8 without a byte-order mark. Bytes that are not text are passed on, for the reader to refuse. */
export async function* inUtf8(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let start: Buffer | undefined = Buffer.alloc(0)
  let wide: InstanceType<typeof TextDecoder> | undefined
  for await (let chunk of chunks) {
    if (start) {
      start = Buffer.concat([start, chunk])
      // A pipe may hand over even a mark in pieces.
      if (start.length < UTF8_MARK.length && !start.includes('\n')) continue
      const encoding = encodingOf(start)
      if (encoding !== 'utf-8') wide = new TextDecoder(encoding)
      chunk = start.subarray(start.indexOf(UTF8_MARK) === 0 ? UTF8_MARK.length : 0)
      start = undefined
    }
    yield wide ? Buffer.from(wide.decode(chunk, { stream: true })) : chunk
  }
  if (start && encodingOf(start) === 'utf-8') yield start
}
