/** The operating system's monotonic clock: unlike `performance.now`, it compares across processes. */
export function nowMs(): number {
  return Number(process.hrtime.bigint()) / 1e6
}
