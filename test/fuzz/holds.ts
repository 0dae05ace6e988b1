import fc from 'fast-check'
import { expect, test } from 'vitest'
import { MeshError, type ErrorCode } from '../../src/errors.ts'

/** With `FUZZ_SECONDS`, each property runs for that long on `FUZZ_SEED`, or on a new seed. */
const BUDGET_MS = Number(process.env.FUZZ_SECONDS ?? 0) * 1000
const SEED = Number(process.env.FUZZ_SEED ?? (BUDGET_MS > 0 ? Date.now() % 2 ** 31 : 1))
const QUICK_RUNS = 200

type Check<T> = (value: T) => void | Promise<void>

/** A test of a property. `prepare` runs once, and gives what checks each value. */
export function holdsWith<T>(
  name: string,
  values: fc.Arbitrary<T>,
  prepare: () => Check<T> | Promise<Check<T>>,
  quickRuns = QUICK_RUNS,
): void {
  // oxlint-disable-next-line vitest/valid-title
  test(name, { timeout: 60_000 + 2 * BUDGET_MS }, async () => {
    const check = await prepare()
    const runs =
      BUDGET_MS > 0
        ? { numRuns: Infinity, interruptAfterTimeLimit: BUDGET_MS }
        : { numRuns: quickRuns, endOnFailure: true }
    let last: unknown
    const property = fc.asyncProperty(values, async (value) => {
      await (last = check(value))
    })
    const details = await fc.check(property, { seed: SEED, ...runs })
    // A run that the budget cut short must not outlive what it uses.
    await Promise.allSettled([last])
    if (details.failed)
      throw new Error(`Replay with FUZZ_SEED=${SEED}\n${fc.defaultReportMessage(details)}`, {
        cause: details.errorInstance,
      })
    expect(details.numRuns).toBeGreaterThan(0)
  })
}

export const holds = <T>(name: string, values: fc.Arbitrary<T>, check: Check<T>, quickRuns?: number) =>
  holdsWith(name, values, () => check, quickRuns)

/** What a parser gives, or nothing if it refuses as it should: with one of these codes, a cause and a remedy. */
export function unlessRefused<T>(codes: readonly ErrorCode[], parse: () => T): T | undefined {
  try {
    return parse()
  } catch (error) {
    if (!(error instanceof MeshError)) throw error
    expect(codes).toContain(error.code)
    expect(`${error.message}\n${error.hint}`).toMatch(/\S.*\n.*\S/s)
    return undefined
  }
}
