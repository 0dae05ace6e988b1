/** For our own invariants only. What a peer or a user sends gets an error instead. */
export function invariant(holds: unknown, claim: string): asserts holds {
  if (!holds) throw new Error(`broken invariant: ${claim}`)
}

export function present<T>(value: T | undefined, what: string): T {
  invariant(value !== undefined, `${what} exists`)
  return value
}
