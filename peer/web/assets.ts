import { randomBytes } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { promisify } from 'node:util'
import { gzip } from 'node:zlib'
import { originOf, safetyHeaders } from './guards.ts'

/** Beside the daemon's bundle. It holds only the page's code, which is no secret. */
const FOLDER = new URL('web/', import.meta.url)
const TYPES: Record<string, string> = { js: 'text/javascript', css: 'text/css', svg: 'image/svg+xml' }

/** Kept, so that no stranger can keep the threads busy that the log is written with. */
const loaded = new Map<string, { plain: Buffer; packed: Buffer }>()

async function load(name: string) {
  const plain = await readFile(new URL(name, FOLDER)).catch(() => undefined)
  return plain && loaded.set(name, { plain, packed: await promisify(gzip)(plain) }).get(name)
}

const shell = (script: string, nonce: string) => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1, viewport-fit=cover">
<meta name="color-scheme" content="light dark">
<title>meshlog</title>
<link rel="icon" href="/icon.svg">
<link rel="stylesheet" href="/style.css" nonce="${nonce}">
<script type="module" src="/${script}.js"></script>
<body><noscript>This page needs JavaScript.</noscript></body>
</html>
`

/** Answers a plain request: with the empty page that runs `script`, or with one file of its code. */
export async function serveAsset(
  request: IncomingMessage,
  response: ServerResponse,
  script: string,
  proxy?: string,
): Promise<void> {
  const nonce = randomBytes(16).toString('base64')
  const send = (status: number, type: string, body: string | Buffer, headers = {}) =>
    void response
      .writeHead(status, {
        ...safetyHeaders(nonce),
        'content-type': `${type}; charset=utf-8`,
        'cache-control': 'no-store',
        ...headers,
      })
      .end(body)
  const refuse = (status: number, why: string) => send(status, 'text/plain', `${why}\n`)

  const ours = originOf(request, proxy)
  const { origin = ours, 'accept-encoding': encodings = '' } = request.headers
  if (!ours) return refuse(403, 'This page is not served under that name. Use the link as it was printed.')
  if (origin !== ours && origin !== proxy) return refuse(403, 'This page is not served to other sites.')
  if (request.method !== 'GET' && request.method !== 'HEAD') return refuse(405, 'Only GET is served here.')

  // Messengers add queries of their own to the links that they carry.
  const [path = ''] = (request.url ?? '').split('?')
  if (path === '/') return send(200, 'text/html', shell(script, nonce))
  const [, name, ending = ''] = /^\/([\w-]+\.(js|css|svg))$/.exec(path) ?? []
  const content = name && (loaded.get(name) ?? (await load(name)))
  if (!content) return refuse(404, 'There is nothing here.')
  const isPacked = /\bgzip\b/.test(encodings)
  send(200, TYPES[ending] ?? '', isPacked ? content.packed : content.plain, {
    ...(isPacked && { 'content-encoding': 'gzip' }),
    // A part is named after its content.
    ...(name.startsWith('part-') && { 'cache-control': 'max-age=31536000, immutable' }),
  })
}
