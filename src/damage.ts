/** Stored data is not what was written. The message says which part, and how. */
export class Damage extends Error {}

/** Ours, or what LevelDB noticed itself. */
export const isDamage = (error: unknown): error is Error =>
  error instanceof Damage || (error as { code?: unknown } | undefined)?.code === 'LEVEL_CORRUPTION'

/** For something that was stored whole, and so can be missing or unreadable only through damage. */
export function intact<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Damage(`${what} is missing or unreadable`)
  return value
}

export function parseStored(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    throw new Damage('a record is unreadable')
  }
}
