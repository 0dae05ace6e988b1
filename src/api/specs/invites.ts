import type { ErrorCode } from '../../errors.ts'
import { MAX_PEERS } from '../../limits.ts'
import type { Place } from '../../net/code/code.ts'
import type { Reach } from '../../net/route.ts'
import type { Progress, Receipt, RoomView } from '../results.ts'
import { returns, type Field, type Spec } from '../spec.ts'
import type { RelayView } from './network.ts'

export interface Invitation {
  link: string
  code?: string
  expires: string
  uses: number
  reach: Reach
  addresses: string[]
  relays: RelayView[]
  /** Where the code can be used. */
  codeReach?: Place[]
  /** What a joiner from another network gives as `--relay`. */
  codeRelay?: string
}

export const linkOrCode = {
  type: 'word',
  argument: true,
  required: true,
  spaced: true,
  placeholder: 'link-or-code',
  help: 'what the inviter gave you',
} as const satisfies Field

export const viaRelay = {
  type: 'word',
  placeholder: 'address',
  help: "the inviter's relay, for a code from another network",
} as const satisfies Field

export const JOIN_ERRORS = [
  'bad_link',
  'bad_code',
  'code_unknown',
  'code_wrong',
  'code_burnt',
  'invite_expired',
  'invite_used',
  'invite_unknown',
  'unreachable',
  'relay_unreachable',
  'relay_refused',
  'paused',
] as const satisfies ErrorCode[]

export const inviteSpecs = {
  invite: {
    help: 'Make a link, and if asked a short code, with which another peer can join (owners)',
    example: 'mesh invite --code --role reviewer --uses 2',
    input: {
      code: { type: 'flag', help: 'also make a code of six characters, to say aloud or type' },
      role: { type: 'word', help: 'a role for whoever joins' },
      noVote: { type: 'flag', help: 'never promote their peer to voter' },
      uses: { type: 'integer', range: [1, MAX_PEERS], help: 'how many peers may join with it (default: 1)' },
      expires: { type: 'duration', help: 'how long it works (default: 1d)' },
    },
    signsOff: true,
    errors: ['not_authorized', 'paused', 'too_large'],
    output: returns<Invitation>(),
  },
  join: {
    help: 'Join a room by its link or code, and use it',
    example: 'mesh join K7Q2ZP',
    input: { link: linkOrCode, relay: viaRelay },
    errors: JOIN_ERRORS,
    output: returns<Receipt & { room: RoomView; name: string; reach: Reach; openedLan: boolean }, Progress>(),
  },
} as const satisfies Record<string, Spec>
