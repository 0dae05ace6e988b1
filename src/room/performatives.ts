import type * as z from 'zod/mini'
import { fits } from '../log/cbor.ts'
import { commitmentTo } from '../log/crypto.ts'
import type { Draft } from '../log/entry.ts'
import type { EntryId, PublicKey } from '../log/ids.ts'
import { answer, ask } from './decisions.ts'
import { ack } from './expiry.ts'
import { deleteFiles, writeFile } from './files.ts'
import { grant, revoke, shareSecrets } from './grants.ts'
import { lock, requestAccess, unlock } from './locks.ts'
import { addAgent, admit, founding, remove, rotateKey, type introduction } from './members.ts'
import { answerPlan, blindDay, openDay } from './plan-answers.ts'
import { approvePlan, closePlan, declinePlan, leavePlan, sendReceipt } from './plan-proposals.ts'
import { enterSeat, reserveSeat, startPlan, takeSeat } from './plan-seats.ts'
import type { SigningKey } from './records.ts'
import { grantRole, revokeRole } from './roles.ts'
import type { Rule } from './rule.ts'
import { signal } from './signals.ts'
import { request } from './talk.ts'
import { accept, announce, cancel, claim, deliver, inform, reject, release, renew } from './tasks.ts'
import { peerMoved, peerReady, setVoters } from './voters.ts'

/** The whole vocabulary, after the first entry. */
export const performatives = {
  request,
  inform,
  announce,
  claim,
  renew,
  release,
  deliver,
  accept,
  reject,
  cancel,
  signal,
  'decide.request': ask,
  'decide.resolve': answer,
  'file.write': writeFile,
  'file.delete': deleteFiles,
  'file.lock': lock,
  'file.unlock': unlock,
  'file.request': requestAccess,
  'file.grant': grant,
  'file.revoke': revoke,
  'file.keys': shareSecrets,
  'escalate.ack': ack,
  'key.rotate': rotateKey,
  'member.admit': admit,
  'member.remove': remove,
  'agent.add': addAgent,
  'role.grant': grantRole,
  'role.revoke': revokeRole,
  'peer.ready': peerReady,
  'peer.moved': peerMoved,
  'voters.set': setVoters,
  'plan.join': takeSeat,
  'plan.reserve': reserveSeat,
  'plan.enter': enterSeat,
  'plan.start': startPlan,
  'plan.answer': answerPlan,
  'plan.blind': blindDay,
  'plan.open': openDay,
  'plan.approve': approvePlan,
  'plan.decline': declinePlan,
  'plan.receipt': sendReceipt,
  'plan.leave': leavePlan,
  'plan.close': closePlan,
}

export const FOUNDING = 'room.create'

export type Kind = keyof typeof performatives
export type Body<K extends Kind> = (typeof performatives)[K] extends Rule<infer B> ? B : never

/** What an admitted entry says. */
export type Utterance =
  | { [K in Kind]: { readonly kind: K; readonly body: Body<K> } }[Kind]
  | { readonly kind: typeof FOUNDING; readonly body: z.infer<typeof founding> }

const rules: ReadonlyMap<string, Rule<unknown>> = new Map(Object.entries(performatives))
export const ruleFor = (kind: string) => rules.get(kind)

export function isWellFormed({ kind, body, signer, parents }: Draft): boolean {
  if (kind === FOUNDING) return signer === null && parents.length === 0 && fits(founding, body)
  const rule = rules.get(kind)
  return rule !== undefined && signer !== null && fits(rule.body, body)
}

/** The caller owes that the entry is well formed. */
export const utteranceOf = (entry: Draft) => entry as Utterance

/** Folding a room that begins so needs `loadSodium` first. */
export function foundsPlan(entry: Draft): boolean {
  const { kind, body } = utteranceOf(entry)
  return kind === FOUNDING && body.plan !== undefined
}

export function taskIn({ body }: Draft): EntryId | undefined {
  return (body as { task?: EntryId }).task
}

export function filesChangedBy(entry: Draft): string[] {
  const { kind, body } = utteranceOf(entry)
  return kind === 'file.write' ? [body.path] : kind === 'file.delete' ? body.files.map(([path]) => path) : []
}

/** The key that a well-formed entry brings into the room, whether or not the entry has any effect. */
export function introducedBy(entry: Draft): z.infer<typeof introduction> | undefined {
  const { kind, body } = utteranceOf(entry)
  return kind === FOUNDING || kind === 'member.admit' || kind === 'agent.add' || kind === 'key.rotate'
    ? body
    : undefined
}

/** The key that must have signed a well-formed entry, given what its `signer` introduced. */
export function keyThatSigns(
  entry: Draft,
  signer: Pick<SigningKey, 'key' | 'next'> | undefined,
): PublicKey | undefined {
  const { kind, body } = utteranceOf(entry)
  if (kind === FOUNDING) return body.key
  if (kind === 'key.rotate') return commitmentTo(body.key) === signer?.next ? body.key : undefined
  return signer?.key
}
