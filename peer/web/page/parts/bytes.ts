/** More than this is better copied by the command line than held in a tab. */
export const MAX_DOWNLOAD_BYTES = 128 * 2 ** 20

function decoded({ base64 }: { base64: string }): Uint8Array<ArrayBuffer> {
  const binary = atob(base64)
  const bytes = new Uint8Array(binary.length)
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at)
  return bytes
}

/** Of a type that no browser shows, so that nobody's file can run as this page. */
export const blobOf = (pieces: readonly { base64: string }[]) =>
  new Blob(pieces.map(decoded), { type: 'application/octet-stream' })

/** Undefined for what is not text. */
export async function textIn(blob: Blob): Promise<string | undefined> {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(await blob.arrayBuffer())
    return text.includes('\0') ? undefined : text
  } catch {
    return undefined
  }
}

export function download(path: string, blob: Blob): void {
  const href = URL.createObjectURL(blob)
  Object.assign(document.createElement('a'), { href, download: path.split('/').at(-1) }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}
