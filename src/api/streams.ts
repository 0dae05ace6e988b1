import type { Client, Input, Item, Operation } from './operations.ts'
import { despiteRestarts } from './reconnecting.ts'
import type { LogItem } from './results.ts'

export interface StreamOptions {
  /** Ends the iteration, without an error. */
  readonly signal?: AbortSignal
}

type Source<T> = (signal: AbortSignal, onItems: (items: T[]) => Promise<void>) => Promise<unknown>

/** The source runs only as far ahead as one batch, and stops when the reader does. */
async function* iterate<T>(source: Source<T>, outer?: AbortSignal): AsyncGenerator<T, void> {
  if (outer?.aborted) return
  const stopped = new AbortController()
  const batches: { items: T[]; taken(): void }[] = []
  let wake: (() => void) | undefined
  let isOver = false
  const stop = () => {
    stopped.abort()
    for (const batch of batches.splice(0)) batch.taken()
    wake?.()
  }
  const onItems = (items: T[]) =>
    new Promise<void>((taken) => {
      if (stopped.signal.aborted) return taken()
      batches.push({ items, taken })
      wake?.()
    })
  const end = () => {
    isOver = true
    wake?.()
  }
  outer?.addEventListener('abort', stop)
  const running = source(stopped.signal, onItems)
  running.then(end, end)
  try {
    while (!stopped.signal.aborted) {
      const [batch] = batches
      if (!batch && isOver) break
      if (!batch) await new Promise<void>((resolve) => (wake = resolve))
      for (const item of batch?.items ?? []) if (!stopped.signal.aborted) yield item
      if (batch) batches.shift()?.taken()
    }
    if (!stopped.signal.aborted) await running
  } finally {
    outer?.removeEventListener('abort', stop)
    stop()
  }
}

export const itemsOf = <O extends Operation>(client: Client, op: O, input: Input<O>, outer?: AbortSignal) =>
  iterate<Item<O>>((signal, onItems) => client.call(op, input, { signal, onItems }), outer)

/** The log, followed. If the daemon restarts, it goes on from the last cursor. */
export function eventsOf(client: Client, input: Omit<Input<'log'>, 'follow'>, outer?: AbortSignal) {
  let from = input
  const note = (items: LogItem[]) => {
    const since = items.at(-1)?.cursor
    if (since) from = { ...input, last: undefined, since }
  }
  const follow: Source<LogItem> = async (signal, onItems) => {
    // "From now" needs a cursor too, or what comes during a restart would be missed.
    if (from.last === 0) await client.call('log', { ...from, last: 1 }, { signal, onItems: note })
    await client.call(
      'log',
      { ...from, follow: true },
      { signal, onItems: (items) => (note(items), onItems(items)) },
    )
  }
  return iterate<LogItem>((signal, onItems) => despiteRestarts(() => follow(signal, onItems), signal), outer)
}
