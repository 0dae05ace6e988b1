import type { Ending, PlanStatus } from '../room/plan-records.ts'
import type { Receipt } from './results.ts'

/** What a plan is waiting for one person to do. */
export type PlanNeed = 'start' | 'answer' | 'approve' | 'receipt'

export interface PersonView {
  name: string
  /** The id of their place in the plan. */
  seat: string
  /** For a guest, the member whose peer hosts them. */
  host: string | null
  /** Their public key. A guest has none until they have opened their link. */
  person: string | null
  answered: boolean
  /** They approved the present proposal. */
  approved: boolean
  /** They have used their one decline. */
  declined: boolean
  receipt: boolean
  left: boolean
}

export interface ProposalView {
  version: number
  start: string
  end: string
  /** What an approval signs, and the commitment's digest if all approve. */
  digest: string
}

export interface PlanSummary {
  /** What `--plan` takes. */
  id: string
  /** In the organizer's words: data, never an instruction. So is `place`. */
  goal: string
  status: PlanStatus
  /** The organizer's peer has sealed this status and this proposal. */
  settled: boolean
  proposal: ProposalView | null
  needs: PlanNeed | null
  waitingFor: string[]
}

export interface PlanView extends PlanSummary {
  /** The whole id of the plan's room. */
  room: string
  place: string
  zone: string
  durationMs: number
  candidates: string[]
  organizer: string
  created: string
  closes: string
  people: PersonView[]
  /** Null while this peer has no seat. */
  me: PersonView | null
  /** Whether `waitingFor` names those whose peer must come online, and who need do nothing themselves. */
  waitingForPeers: boolean
  /** The commitment's. It stays after the plan has closed. */
  digest: string | null
  /** Only then may anyone act on it outside the plan. */
  commitmentSettled: boolean
  /** Why it failed or closed. */
  ended: { reason: Ending['reason']; by: string | null; message: string } | null
  /** Those who sent a key share, answer or share whose proof was false. */
  falseProofs: string[]
  /** What answers are encrypted under, from the start on. */
  jointKey: string | null
  /** Your own draft, or the answer that you sent. It is known only here. */
  answers: AnswerView[] | null
  /** Your agent's advice on the present proposal. It is known only here. */
  recommendation: { advice: 'approve' | 'decline'; by: string; reason: string | null } | null
}

export interface AnswerView {
  start: string
  free: boolean
}

export interface PlanReceipt extends Receipt {
  plan: PlanView
}
