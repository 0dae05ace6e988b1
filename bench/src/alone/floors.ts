import { hash } from 'node:crypto'
import { mkdtempSync, rmSync } from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { payloadAt } from '../payloads.ts'
import { formatFigure } from '../report/figures.ts'
import { elapsedMs, type Row } from './timing.ts'

const TIMES = 5000

interface Sodium {
  crypto_sign_keypair(publicKey: Buffer, secretKey: Buffer): void
  crypto_sign_detached(signature: Buffer, message: Buffer, secretKey: Buffer): void
  crypto_sign_verify_detached(signature: Buffer, message: Buffer, publicKey: Buffer): boolean
}

interface Database {
  put(key: string, value: string, options: { sync: true }): Promise<void>
  close(): Promise<void>
}

/** What the primitives under a write cost on this machine, with nothing of meshlog around them. */
export async function* floors(): AsyncGenerator<Row> {
  // The copies that meshlog runs, not those that the rivals bring.
  const require = createRequire(import.meta.resolve('meshlog'))
  const sodium = require('sodium-native') as Sodium
  const { Level } = require('level') as { Level: new (path: string) => Database }

  const [publicKey, secretKey, signature] = [Buffer.alloc(32), Buffer.alloc(64), Buffer.alloc(64)]
  sodium.crypto_sign_keypair(publicKey, secretKey)
  const entry = payloadAt(0) + payloadAt(1)
  const bytes = Buffer.from(entry)
  const folder = mkdtempSync(join(tmpdir(), 'meshlog-bench-'))
  const database = new Level(folder)
  const steps: Record<string, (turn: number) => unknown> = {
    'signing an entry': () => sodium.crypto_sign_detached(signature, bytes, secretKey),
    'checking its signature': () => sodium.crypto_sign_verify_detached(signature, bytes, publicKey),
    'hashing it': () => hash('sha256', bytes),
    'a synced write of it to Level': (turn) => database.put(String(turn), entry, { sync: true }),
  }
  for (const [what, step] of Object.entries(steps)) {
    const allMs = await elapsedMs(async () => {
      for (let turn = 0; turn < TIMES; turn++) await step(turn)
    })
    yield [what, `${formatFigure((allMs * 1000) / TIMES)} µs`]
  }
  await database.close()
  rmSync(folder, { recursive: true })
}
