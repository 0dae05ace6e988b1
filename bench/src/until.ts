/** Anything with Node's `on` and `off`. */
export interface Emitter {
  on(event: string, listener: () => void): unknown
  off(event: string, listener: () => void): unknown
}

/** Resolves once the condition holds, testing it now and at each of the events. */
export function until(condition: () => boolean, ...events: [Emitter, string][]): Promise<void> {
  return new Promise((resolve) => {
    const test = () => {
      if (!condition()) return
      for (const [emitter, event] of events) emitter.off(event, test)
      resolve()
    }
    for (const [emitter, event] of events) emitter.on(event, test)
    test()
  })
}
