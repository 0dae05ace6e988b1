import { once } from 'node:events'
import { request, type IncomingMessage } from 'node:http'
import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { WebSocket } from 'ws'
import { CALLS_PATH, offering } from '../../peer/web/protocol.ts'
import type { Reply } from '../../src/api/socket.ts'

export const tokenOf = (link: string) => /#([\w-]+)/.exec(link)?.[1] ?? ''

/** A plain request to a link's server, with the path sent as it is. */
export async function fetched(link: string, path: string, headers = {}, method = 'GET') {
  const { hostname: host, port } = new URL(link)
  const sent = request({ host, port, path, headers, method, agent: false }).end()
  const [response] = (await once(sent, 'response')) as [IncomingMessage]
  return { status: response.statusCode, headers: response.headers, body: await text(response) }
}

interface Manner {
  readonly token?: string
  readonly path?: string
  /** In place of the Origin that the link's own page would send. */
  readonly headers?: Record<string, string>
}

/** A socket such as a link's page opens. */
export function visitorAt(link: string, { token = tokenOf(link), path = CALLS_PATH, headers }: Manner = {}) {
  const { host, origin } = new URL(link)
  const socket = new WebSocket(`ws://${host}${path}`, offering(token), { headers: headers ?? { origin } })
  onTestFinished(() => socket.terminate())
  const waiting = new Map<number, (reply: Reply) => void>()
  socket.on('message', (data: Buffer) => {
    const reply = JSON.parse(String(data)) as Reply
    if (!('items' in reply)) waiting.get(reply.id)?.(reply)
  })
  const opened = new Promise((resolve) => socket.on('open', resolve))
  /** The code that it was closed with, or why it never opened. */
  const ended = new Promise<number | string>((resolve) =>
    socket.on('close', resolve).on('error', ({ message }) => resolve(message)),
  )
  const ask = async (op: unknown, input: unknown = {}) => {
    await opened
    const id = waiting.size
    socket.send(JSON.stringify({ id, op, input }))
    return new Promise<Reply>((resolve) => waiting.set(id, resolve))
  }
  /** The result, or the code of the refusal or of the socket's end. */
  const call = (op: unknown, input?: unknown) =>
    Promise.race([
      ended,
      ask(op, input).then((reply) =>
        'result' in reply ? reply.result : 'error' in reply && reply.error.code,
      ),
    ])
  return { socket, opened, ended, call }
}
