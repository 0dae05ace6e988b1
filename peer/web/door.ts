import { randomBytes } from 'node:crypto'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import * as z from 'zod/mini'
import type { LocalPeer } from '../../src/api/local-peer.ts'
import type { Bearer, WhereServed } from '../../src/api/pages.ts'
import type { PageLink } from '../../src/api/specs/page.ts'
import { MeshError } from '../../src/errors.ts'
import { sha256 } from '../../src/log/crypto.ts'
import { endpointOf, type Endpoint } from '../../src/net/address.ts'
import { freeEndpoint, freeOn } from '../../src/net/ports.ts'
import { readIfThere, replaceFile } from '../../src/store/files.ts'
import { Turns } from '../../src/turns.ts'
import { linkAt, proxyAt } from './addresses.ts'
import type { Changes } from './changes.ts'

export const stored = z.object({
  endpoint: z.optional(z.object({ host: z.string(), port: z.int() })),
  /** The user chose the endpoint, so no other may stand in for it. */
  isChosen: z.optional(z.boolean()),
  proxy: z.optional(z.string()),
  tickets: z.array(
    z.object({
      token: z.string(),
      bearer: z.object({
        as: z.string(),
        guest: z.optional(z.object({ plan: z.string(), seat: z.string() })),
      }),
      endsMs: z.optional(z.number()),
    }),
  ),
})
type Stored = z.infer<typeof stored>

export interface Kind {
  /** The file in the home that keeps its address and tokens. */
  readonly file: string
  readonly script: string
  readonly linkLifeMs?: number
}

/** One web server with its links. It opens when a link is first asked for, and from then on with the daemon. */
export class Door {
  private stored: Stored = { tickets: [] }
  private stopServing?: (haveLinksEnded: boolean) => Promise<void>
  private timer?: NodeJS.Timeout
  private readonly turns = new Turns()

  constructor(
    private readonly peer: LocalPeer,
    private readonly changes: Changes,
    private readonly kind: Kind,
  ) {}

  /** Serves the links that were given out before the daemon last stopped. */
  resume(): Promise<void> {
    return this.turns.take(async () => {
      const text = readIfThere(this.path)
      if (text !== undefined) this.stored = stored.parse(JSON.parse(text))
      const { endpoint } = this.stored
      if (this.tickets.length === 0) this.stored = { tickets: [] }
      else if (endpoint) await this.serveAt(endpoint)
      this.shutAfterLastLink()
    })
  }

  /** The bearer is asked for only once the address is known to do, since a guest's seat cannot be given back. */
  linkFor(where: WhereServed, bearerOf: () => Promise<Bearer> | Bearer, within = ''): Promise<PageLink> {
    const link = this.turns.take(async () => {
      const given = where.url === undefined ? undefined : proxyAt(where.url)
      const endpoint = await this.open(where.listen === undefined ? undefined : endpointOf(where.listen))
      // An address given by itself is meant to be used as it is.
      const proxy = given ?? (where.listen === undefined ? this.stored.proxy : undefined)
      this.keep({ ...this.stored, proxy })

      const bearer = await bearerOf()
      const { tickets } = this
      const { linkLifeMs } = this.kind
      const known = tickets.find((ticket) => isDeepStrictEqual(ticket.bearer, bearer))
      // In hex, since a messenger may take a dash or an underscore for punctuation.
      const token = known?.token ?? randomBytes(16).toString('hex')
      const endsMs = linkLifeMs && Date.now() + linkLifeMs
      this.keep({
        ...this.stored,
        tickets: [...tickets.filter((ticket) => ticket !== known), { token, bearer, endsMs }],
      })
      return linkAt(endpoint, proxy, `/#${token}${within}`)
    })
    return link.finally(() => this.shutAfterLastLink())
  }

  /** Ends every link. */
  shut(isDue = () => true): Promise<void> {
    return this.turns.take(async () => {
      if (!isDue()) return
      this.keep({ tickets: [] })
      await this.stop()
    })
  }

  close(): Promise<void> {
    return this.turns.take(() => this.stop())
  }

  private get path(): string {
    return join(this.peer.home.path, this.kind.file)
  }

  private get tickets(): Stored['tickets'] {
    return this.stored.tickets.filter(({ endsMs = Infinity }) => Date.now() < endsMs)
  }

  /** No port stays open, and no address is remembered, for links that have all ended. */
  private shutAfterLastLink(): void {
    clearTimeout(this.timer)
    const lastMs = Math.max(0, ...this.tickets.map(({ endsMs = Infinity }) => endsMs))
    if (!this.stopServing || lastMs === Infinity) return
    const shut = () => this.shut(() => this.tickets.every(({ endsMs = Infinity }) => endsMs <= lastMs))
    const report = (error: unknown) => this.peer.log(`a page cannot be closed: ${String(error)}`)
    this.timer = setTimeout(() => void shut().catch(report), Math.max(0, lastMs - Date.now())).unref()
  }

  private async open(chosen: Endpoint | undefined): Promise<Endpoint> {
    const { endpoint: before, isChosen } = this.stored
    if (before && this.stopServing && !chosen) return before
    const wasServing = this.stopServing !== undefined
    await this.stop()
    const wanted = chosen ?? (isChosen ? before : undefined)
    try {
      const endpoint = await (wanted ? freeEndpoint(wanted) : freeOn('127.0.0.1', before?.port ?? 0))
      await this.serveAt(endpoint)
      // Whatever has taken the old port may have been shown the old tokens.
      const isDisplaced = !wanted && endpoint.port !== before?.port
      this.stored = { ...this.stored, endpoint, isChosen: !!wanted, ...(isDisplaced && { tickets: [] }) }
      return endpoint
    } catch (error) {
      if (before && wasServing) await this.serveAt(before)
      const { code, message } = MeshError.from(error)
      throw code === 'cannot_listen'
        ? new MeshError(code, message, 'Choose another with: --listen HOST:PORT')
        : error
    }
  }

  private async serveAt(endpoint: Endpoint): Promise<void> {
    const { serveSite } = await import('./server.ts')
    const { peer, changes, kind } = this
    // Hashes are compared, so that the time taken says nothing about a token.
    const bearerOf = (shown: string) =>
      this.tickets.find(({ token }) => sha256(token) === sha256(shown))?.bearer
    const site = { peer, changes, script: kind.script, proxy: () => this.stored.proxy, bearerOf }
    this.stopServing = await serveSite(site, endpoint)
  }

  private async stop(): Promise<void> {
    await this.stopServing?.(this.tickets.length === 0)
    this.stopServing = undefined
  }

  private keep(changed: Stored): void {
    replaceFile(this.path, `${JSON.stringify(changed, null, 2)}\n`)
    this.stored = changed
  }
}
