import type { Replica, Role, Setup, System } from '../adapter.ts'
import { nowMs } from '../clock.ts'
import { contentOf } from '../content.ts'
import { payloadsFrom } from '../payloads.ts'

const BATCH_ENTRIES = 1_000

export interface Span {
  startMs: number
  endMs: number
}

export type Commands = ReturnType<typeof commandsFor>

/** What the parent may ask of a peer. Clocks are read here, so that no span includes a message to it. */
export function commandsFor(system: System, setup: Setup) {
  let opened: Replica | undefined

  function replica(): Replica {
    if (!opened) throw new Error('This peer has no log yet: create, join or reopen first')
    return opened
  }

  return {
    hasFinality: () => system.hasFinality,
    create: () => timed(async () => (opened = await system.create(setup))),
    join: (invite: string) => timed(async () => (opened = await system.join(setup, invite))),
    invite: (role: Role) => replica().invite(role),
    card: () => replica().introductions?.card(),
    welcome: (card: string, role: Role) => replica().introductions?.welcome(card, role),
    waitReady: (voters: number) => replica().waitReady(voters),
    waitVisible: (count: number) => timed(() => replica().waitVisible(count)),
    waitFinal: (count: number) => timed(() => replica().waitFinal(count)),
    disconnect: () => replica().disconnect(),
    reconnect: () => timed(() => replica().reconnect()),
    residentBytes: () => process.memoryUsage.rss(),
    close: () => replica().close(),

    async reopenAndReadLatest() {
      opened = await system.reopen(setup)
      return { payload: await opened.readLatest(), endMs: nowMs() }
    },

    appendEach(first: number, count: number) {
      const payloads = payloadsFrom(first, count)
      return timed(async () => {
        for (const payload of payloads) await replica().append(payload)
      })
    },

    appendInBatches(first: number, count: number) {
      const payloads = payloadsFrom(first, count)
      return timed(async () => {
        for (let at = 0; at < count; at += BATCH_ENTRIES) {
          await replica().appendMany(payloads.slice(at, at + BATCH_ENTRIES))
        }
      })
    },

    /** Takes this peer's turn as the only writer, once the `first` entries before it are final here. */
    async appendEachUntilFinal(first: number, count: number) {
      await replica().waitFinal(first)
      const spans: Span[] = []
      for (const [offset, payload] of payloadsFrom(first, count).entries()) {
        const span = await timed(async () => {
          await replica().append(payload)
          await replica().waitFinal(first + offset + 1)
        })
        spans.push(span)
      }
      return spans
    },

    async content() {
      const payloads: string[] = []
      for await (const payload of replica().readAll()) payloads.push(payload)
      return contentOf(payloads)
    },
  }
}

async function timed(work: () => Promise<unknown>): Promise<Span> {
  const startMs = nowMs()
  await work()
  return { startMs, endMs: nowMs() }
}
