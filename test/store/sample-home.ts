import { cpSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { lockSeed, personKeyOf } from '../../src/plan/person.ts'
import { IN_HOME } from '../../src/store/paths.ts'
import { allCopied } from '../api/sharer.ts'
import { gather, inStep, pause } from '../peer/stage.ts'
import { allSee, DINNER, Planner, propose } from '../plan/planner.ts'

export const PASSPHRASE = 'a sample passphrase'
/** Of two chunks, and so with a list of them. */
export const LARGE = Buffer.alloc(256 * 1024 + 100, 'meshlog ')

/** What only the making of the home can tell. */
export interface Made {
  readonly madeMs: number
  readonly settled: unknown
  readonly plan: { readonly digest: string | null; readonly start?: string }
  readonly person: string
}

async function work(ann: Planner, bob: Planner): Promise<void> {
  for (const ref of ['open', 'held', 'handed-in', 'finished', 'dropped'])
    await ann.announce(ref, { verdictBy: ['ann'] })
  await inStep(ann, bob)
  for (const ref of ['held', 'handed-in', 'finished']) await bob.call('claim', { ref, lease: '1d' })
  writeFileSync(join(bob.folder, 'report.txt'), 'all is well\n')
  await bob.call('deliver', { ref: 'handed-in', file: [join(bob.folder, 'report.txt')], wait: true })
  await bob.call('deliver', { ref: 'finished', artifact: 'commit 1234', wait: true })
  await inStep(ann, bob)
  await ann.call('accept', { ref: 'finished' })
  await ann.call('cancel', { ref: 'dropped' })
  await ann.put('notes.md', '# Notes\n')
  await ann.put('data/large.bin', LARGE)
  await ann.grant('everyone', 'private', 'none')
  await ann.put('private/pay.txt', 'for ann alone\n')
  await ann.call('key.rotate', {})
  await ann.call('post', { body: 'signed with the second key', key: 'once', wait: true })
}

async function dine(ann: Planner, bob: Planner): Promise<void> {
  for (const peer of [ann, bob])
    await peer.call('person.keep', { key: await lockSeed(peer.seed, PASSPHRASE) })
  await bob.call('plan.join', { link: (await ann.call('plan.create', DINNER)).link })
  await propose(ann, bob)
  for (const peer of [ann, bob]) await peer.sign('approve', 1)
  await allSee([ann, bob], { status: 'committed' })
}

/** Writes the home of one of three voters, paused, into a folder. Its keys are made for this alone. */
export async function makeSampleHome(folder: string): Promise<Made> {
  const [ann, bob, cy] = await gather(new Planner('ann'), new Planner('bob'), new Planner('cy'))
  await work(ann, bob)
  await allCopied(ann, bob, cy)
  await dine(ann, bob)
  await inStep(ann, bob, cy)
  await pause(ann)
  // Opening it again moves what is there into Level's tables, so that the rest is in its journal.
  await ann.stop()
  await ann.call('post', { body: 'written offline' })
  await ann.announce('offline')
  await ann.put('offline.txt', 'not yet shared\n')
  const { settled } = await ann.status()
  const { digest, proposal } = await ann.show()
  await ann.stop()
  rmSync(folder, { recursive: true, force: true })
  cpSync(ann.home, folder, { recursive: true, filter: (path) => path !== join(ann.home, IN_HOME.lock) })
  return {
    madeMs: Date.now(),
    settled,
    plan: { digest, start: proposal?.start },
    person: personKeyOf(ann.seed),
  }
}
