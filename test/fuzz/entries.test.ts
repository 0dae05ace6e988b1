import fc from 'fast-check'
import { expect } from 'vitest'
import { encodeCbor } from '../../src/log/cbor.ts'
import { SIGNATURE_BYTES } from '../../src/log/crypto.ts'
import { decodeEntry, signEntry, type Entry } from '../../src/log/entry.ts'
import { isWellFormed } from '../../src/room/performatives.ts'
import { simulateRoom } from '../sim/story.ts'
import { holdsWith } from './holds.ts'
import { byteMutations, valueMutations } from './mutations.ts'

/** A room in which the founder has written entries of several kinds. */
function roomWithSamples() {
  const { ann, bob, room } = simulateRoom('ann', 'bob')
  const samples: Entry[] = [ann.post('héllo 世界'), ann.announce('job'), ann.claim('job'), ann.deliver('job')]
  samples.push(ann.accept('job'), ann.announce('open'), ann.claim('open'), ann.setVoters(ann))
  samples.push(ann.say('agent.add', { name: 'bot', ...ann.newKeys() }))
  room.settle()
  return { ann, bob, room, sample: (pick: number) => samples[pick % samples.length] as Entry }
}

const picks = fc.noBias(fc.nat())

holdsWith(
  'an entry with any bytes changed is not admitted, and leaves no trace',
  fc.tuple(picks, byteMutations),
  () => {
    const { bob, sample } = roomWithSamples()
    const { replica, journal } = bob.engine
    const { arrivals } = replica
    return ([pick, mutation]) => {
      const bytes = mutation.applyTo(sample(pick).bytes)
      expect(bytes.equals(sample(pick).bytes) ? ['known'] : ['refused', 'early']).toContain(
        replica.admit(bytes),
      )
      expect([replica.arrivals, journal.isDirty]).toEqual([arrivals, false])
    }
  },
)

holdsWith(
  'an entry is read back as it was signed',
  fc.tuple(picks, fc.jsonValue({ stringUnit: 'binary' })),
  () => {
    const { ann, sample } = roomWithSamples()
    return ([pick, body]) => {
      const signed = signEntry({ ...sample(pick), body }, ann.key, ann.engine.replica.entryScope)
      const read = decodeEntry(signed.bytes)
      expect({ ...read, body: encodeCbor(read?.body) }).toEqual({ ...signed, body: encodeCbor(body) })
    }
  },
)

holdsWith(
  'whatever a member signs is refused, or folded alike by writer and reader',
  fc.tuple(picks, fc.oneof(valueMutations, byteMutations)),
  () => {
    const { ann, bob, room, sample } = roomWithSamples()
    const { key } = bob.authorFor(bob.member)
    const { entryScope } = ann.engine.replica
    return ([pick, mutation]) => {
      const own = { ...sample(pick), signer: bob.member.id }
      const body = 'edits' in mutation ? own.body : mutation.applyTo(own.body)
      const whole = signEntry({ ...own, body }, key, entryScope).bytes.subarray(SIGNATURE_BYTES)
      const signed = 'edits' in mutation ? mutation.applyTo(whole) : whole
      const bytes = Buffer.concat([key.sign(entryScope, signed), signed])
      const entry = decodeEntry(bytes)
      const isTaken = bob.engine.takeEntry(bytes) === 'done'
      room.settle()
      if (!isTaken) return expect(entry && ann.engine.replica.has(entry.id)).toBeFalsy()
      expect(entry && isWellFormed(entry) && ann.outcomeOf(entry)).toMatch(/^settled/)
      expect(bob.head.outcomes).toBe(ann.head.outcomes)
    }
  },
)
