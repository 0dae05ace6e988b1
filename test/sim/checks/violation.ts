const PROMISES = {
  converges: 'promise 1, converges',
  settled: 'promise 2, settled is for ever',
  offline: 'promise 3, writes never need the network',
  durable: 'promise 4, nothing acknowledged is lost',
  serverless: 'promise 5, no server',
  checked: 'promise 6, every peer checks for itself',
  idle: 'an idle room writes nothing',
}

/** Throws, naming the promise that was broken. */
export function check(holds: unknown, promise: keyof typeof PROMISES, what: () => string): asserts holds {
  if (!holds) throw new Error(`${PROMISES[promise]}: ${what()}`)
}

export const short = (id: string) => id.slice(0, 8)
