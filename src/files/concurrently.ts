/** Works through the items, a few at a time. After a failure no more are begun, and it waits for those under way. */
export async function concurrently<T>(
  items: Iterable<T>,
  width: number,
  work: (item: T) => Promise<void>,
): Promise<void> {
  const queue = (function* () {
    yield* items
  })()
  const worker = async () => {
    for (const item of queue) await work(item)
  }
  const workers = Array.from({ length: Array.isArray(items) ? Math.min(width, items.length) : width }, worker)
  await Promise.allSettled(workers)
  await Promise.all(workers)
}
