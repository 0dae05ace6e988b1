import { performatives, type Kind } from '../../src/room/performatives.ts'

/** The performatives that mean something outside a plan. Those of plans have their stories in test/plan. */
export type RoomKind = Exclude<Kind, `plan.${string}`>

export const ROOM_KINDS = Object.keys(performatives).filter((kind) => !kind.startsWith('plan.')) as RoomKind[]
