/** Each batch ends with the item that fills it. */
export function* inBatches<T>(items: Iterable<T>, sizeOf: (item: T) => number, bytes: number, count: number) {
  let batch: T[] = []
  let size = 0
  for (const item of items) {
    size += sizeOf(item)
    if (batch.push(item) < count && size < bytes) continue
    yield batch
    ;[batch, size] = [[], 0]
  }
  if (batch.length > 0) yield batch
}
