import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect } from 'vitest'
import { verifyExport, type MeshError } from '../../src/index.ts'
import { sha256 } from '../../src/log/crypto.ts'
import { found, Peer, scratch } from '../peer/stage.ts'
import { holdsWith } from './holds.ts'
import { byteMutations } from './mutations.ts'

const places = fc.noBias(fc.nat())
const onLines =
  (change: (lines: string[], at: number) => string[]) => (place: number) => (intact: Buffer) => {
    const lines = intact.toString().split('\n')
    return Buffer.from(change(lines, place % lines.length).join('\n'))
  }

const damages = fc.oneof(
  byteMutations.map((mutation) => (intact: Buffer) => mutation.applyTo(intact)),
  places.map(onLines((lines, at) => lines.toSpliced(at, 1))),
  places.map(onLines((lines, at) => lines.toSpliced(at, 2, ...lines.slice(at, at + 2).reverse()))),
  // With its id made to match, so that the damage gets as far as the signatures.
  fc.tuple(places, byteMutations).map(([place, mutation]) =>
    onLines((lines, at) => {
      const [tag, , encoded] = lines[at]?.split(' ') ?? []
      const bytes = mutation.applyTo(Buffer.from(encoded ?? '', 'base64'))
      return lines.with(at, `${tag} ${sha256(bytes)} ${bytes.toString('base64')}`)
    })(place),
  ),
)

holdsWith(
  'a damaged export is refused whole, unless it still says the same',
  damages,
  async () => {
    const [ann, cy] = [await found(new Peer('ann')), new Peer('cy')]
    await ann.announce('job')
    await ann.call('claim', { ref: 'job' })
    await cy.call('init', { name: 'cy' })
    const { file } = await ann.call('export', { file: join(scratch(), 'team.meshlog') })
    const [intact, audit] = [readFileSync(file), await verifyExport(file)]
    return async (damage) => {
      writeFileSync(file, damage(intact))
      const verdict = await verifyExport(file).catch(({ code }: MeshError) => code)
      if (typeof verdict !== 'string') return expect(verdict).toEqual(audit)
      expect(verdict).toBe('damaged')
      await expect(cy.call('import', { file })).rejects.toMatchObject({ code: 'damaged' })
      expect((await cy.call('room.list', {})).rooms).toEqual([])
    }
  },
  60,
)
