import type { Host, View } from 'autobase'

// Payloads are text and never begin with these bytes, so they need no envelope.
const ADD_WRITER = 0
const ADD_INDEXER = 1

export function admission(key: Buffer, isIndexer: boolean): Buffer {
  return Buffer.concat([Buffer.of(isIndexer ? ADD_INDEXER : ADD_WRITER), key])
}

/** The cheapest view there is: one core that lists the payloads. */
export const handlers = {
  open: (store: { get(name: string): View }) => store.get('payloads'),

  async apply(nodes: { value: Buffer }[], view: View, host: Host): Promise<void> {
    const payloads: Buffer[] = []
    for (const { value } of nodes) {
      if (value[0] === ADD_WRITER || value[0] === ADD_INDEXER) {
        await host.addWriter(value.subarray(1), { indexer: value[0] === ADD_INDEXER })
      } else {
        payloads.push(value)
      }
    }
    if (payloads.length > 0) await view.append(payloads)
  },
}
