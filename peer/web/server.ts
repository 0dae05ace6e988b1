import { once } from 'node:events'
import { createServer } from 'node:http'
import { WebSocketServer, type WebSocket } from 'ws'
import { Call } from '../../src/api/call.ts'
import { dispatch } from '../../src/api/dispatch.ts'
import type { LocalPeer } from '../../src/api/local-peer.ts'
import type { Bearer } from '../../src/api/pages.ts'
import { planRoom } from '../../src/api/plans/choice.ts'
import type { Reply } from '../../src/api/socket.ts'
import { pathFrom } from '../../src/files/path.ts'
import {
  MAX_DOCUMENT_BYTES,
  MAX_GUEST_BYTES,
  MAX_PAGE_CALLS,
  MAX_PAGE_CONNECTIONS,
  MAX_UNSENT_BYTES,
} from '../../src/limits.ts'
import type { Endpoint } from '../../src/net/address.ts'
import { Calls, type Answer } from '../daemon/calls.ts'
import { allowedCall, forGuest, isDeed } from './allowed.ts'
import { serveAsset } from './assets.ts'
import type { Changes } from './changes.ts'
import { isFromOurPage } from './guards.ts'
import { CALLS_PATH, CHANGES, EDITOR_PATH, LINK_ENDED, SUBPROTOCOL, tokenIn } from './protocol.ts'

export interface Site {
  readonly peer: LocalPeer
  readonly changes: Changes
  /** The bundle that its page runs. */
  readonly script: string
  readonly proxy: () => string | undefined
  readonly bearerOf: (token: string) => Bearer | undefined
}

/** Serves a page's code to anyone, and its sockets to the bearers of its tokens. Returns how to stop. */
export async function serveSite(
  site: Site,
  endpoint: Endpoint,
): Promise<(haveLinksEnded: boolean) => Promise<void>> {
  const socketsUpTo = (maxPayload: number) =>
    new WebSocketServer({ noServer: true, maxPayload, handleProtocols: () => SUBPROTOCOL })
  const [participants, guests, strangers] = [
    socketsUpTo(MAX_DOCUMENT_BYTES),
    socketsUpTo(MAX_GUEST_BYTES),
    socketsUpTo(1),
  ]
  const server = createServer((request, response) => {
    // No browser asks again before it has its answer. Such answers would be queued, each with a copy of its file.
    if (!response.socket) return void request.socket.destroy()
    serveAsset(request, response, site.script, site.proxy()).catch(() => response.destroy())
  })
  server.maxConnections = MAX_PAGE_CONNECTIONS
  server.on('upgrade', (request, connection, head) => {
    connection.on('error', () => connection.destroy())
    if (!isFromOurPage(request, site.proxy()))
      return void connection.end('HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n', () =>
        connection.destroy(),
      )
    const token = tokenIn(request.headers['sec-websocket-protocol'])
    const bearer = site.bearerOf(token)
    const [path, query] = (request.url ?? '').split('?')
    const sockets = bearer ? (bearer.guest ? guests : participants) : strangers
    sockets.handleUpgrade(request, connection, head, (socket) => {
      socket.on('error', () => socket.terminate())
      if (bearer && path === CALLS_PATH)
        attendCalls(socket, site, bearer, () => site.bearerOf(token) !== undefined)
      else if (bearer && !bearer.guest && path === EDITOR_PATH)
        attendEditor(socket, site.peer, bearer, new URLSearchParams(query)).catch(() => socket.terminate())
      else socket.close(LINK_ENDED)
    })
  })
  await once(server.listen({ ...endpoint, keepAlive: true }), 'listening')
  return async (haveLinksEnded) => {
    for (const socket of [participants, guests, strangers].flatMap(({ clients }) => [...clients])) {
      // Said before the socket goes, or its page would wait for the daemon to come back.
      if (haveLinksEnded) socket.close(LINK_ENDED)
      socket.terminate()
    }
    server.close().closeAllConnections()
    await once(server, 'close')
  }
}

function answerFor({ peer, changes }: Site, bearer: Bearer): Answer {
  const { guest } = bearer
  const answer: Answer = async (op, given, options) => {
    if (op === CHANGES)
      return changes.after(
        (given as { mark?: unknown }).mark,
        options.signal,
        guest && planRoom(peer, guest.plan),
      )
    const [operation, input] = allowedCall(bearer, op, given)
    if (!isDeed(operation)) return dispatch(peer, operation, input, { ...options, isUnattended: true })
    return dispatch(peer, operation, input, options).finally(() => changes.nudge())
  }
  return guest
    ? (...call) => answer(...call).catch((error: unknown) => Promise.reject(forGuest(error)))
    : answer
}

function attendCalls(socket: WebSocket, site: Site, bearer: Bearer, isLinkLive: () => boolean): void {
  const maxUnreadBytes = bearer.guest ? MAX_GUEST_BYTES : MAX_UNSENT_BYTES
  const send = (reply: Reply, onSent?: () => void) => {
    if (socket.bufferedAmount > maxUnreadBytes) socket.terminate()
    socket.send(JSON.stringify(reply), onSent)
  }
  const calls = new Calls(answerFor(site, bearer), {
    send,
    sendItems: (reply) => new Promise((resolve) => send(reply, () => resolve())),
  })
  socket.on('close', () => calls.abort())
  socket.on('message', (data: Buffer) => {
    if (!isLinkLive()) socket.close(LINK_ENDED)
    else if (calls.count >= MAX_PAGE_CALLS || !calls.take(data.toString())) socket.terminate()
  })
}

async function attendEditor(socket: WebSocket, peer: LocalPeer, { as }: Bearer, query: URLSearchParams) {
  socket.pause()
  const { attend } = await import('../../src/api/share/live-server.ts')
  const { room, me } = new Call(peer, 'page.text', { room: query.get('room') ?? undefined, as })
  await attend(socket, { share: peer.shareOf(room), member: me.id, name: pathFrom(query.get('path') ?? '') })
}
