import type { Client } from 'meshlog'

export async function runAll(client: Client, operations: object[]): Promise<void> {
  const { results } = await client.call('batch', { operations })
  for (const result of results)
    if (!result.ok) throw new Error(`${result.error.code}: ${result.error.message}`)
}

export const postAll = (client: Client, bodies: string[]) =>
  runAll(
    client,
    bodies.map((body) => ({ op: 'post', body })),
  )
