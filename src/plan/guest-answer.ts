import { sha256 } from '@noble/hashes/sha2.js'
import { bytesToHex, hexToBytes } from '@noble/hashes/utils.js'
import type { PlanView } from '../api/plan-results.ts'
import { invariant, present } from '../invariant.ts'
import { encryptAnswer } from './answer.ts'
import { loadSodium } from './group.ts'
import { signStatement } from './person.ts'

/** A guest's answer, encrypted and signed where the guest is, as `plan.relay` takes it. */
export async function guestAnswer(seed: string, plan: PlanView, free: readonly boolean[]) {
  invariant(free.length === plan.candidates.length, 'an answer covers every candidate')
  await loadSodium()
  const origin = { plan: plan.room, seat: present(plan.me ?? undefined, "the guest's seat").seat }
  const parts = encryptAnswer(
    origin,
    hexToBytes(present(plan.jointKey ?? undefined, 'the key of a started plan')),
    free,
  )
  const hashes = parts.map(({ points }) => bytesToHex(sha256(points)))
  return {
    parts: parts.map(({ points, proof }) => ({ points: bytesToHex(points), proof: bytesToHex(proof) })),
    signature: signStatement(seed, { ...origin, act: 'answer', parts: hashes }),
  }
}
