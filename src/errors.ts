import { isDamage } from './damage.ts'
import { MAX_ENTRY_BYTES } from './limits.ts'
import type { RefusalCode } from './room/rule.ts'

/** By the exit code that the command line gives them. Every refusal of the fold is a 1 as well. */
const CODES = {
  1: [
    'code_burnt',
    'code_unknown',
    'code_wrong',
    'conflict',
    'damaged',
    'history_differs',
    'in_the_way',
    'invite_expired',
    'invite_unknown',
    'invite_used',
    'local_changes',
    'majority_in_reach',
    'no_evidence',
    'unknown_base',
    'unknown_path',
    'ref_taken',
    'unknown_entry',
  ],
  2: [
    'already_initialised',
    'as_required',
    'bad_address',
    'bad_calendar',
    'bad_code',
    'bad_duration',
    'bad_input',
    'bad_link',
    'bad_name',
    'bad_path',
    'bad_time',
    'evidence_required',
    'file_exists',
    'key_reused',
    'name_collision',
    'is_a_plan',
    'no_person',
    'no_plan',
    'no_room',
    'not_a_file',
    'not_text',
    'not_initialised',
    'person_exists',
    'plan_required',
    'reason_required',
    'too_large',
    'unknown_participant',
    'unknown_room',
    'usage',
    'weak_passphrase',
    'wrong_key',
    'wrong_passphrase',
  ],
  4: [
    'cannot_install',
    'cannot_listen',
    'content_missing',
    'daemon',
    'disk',
    'editor_failed',
    'home_in_use',
    'internal',
    'key_missing',
    'key_pending',
    'paused',
    'relay_refused',
    'relay_unreachable',
    'unreachable',
    'upgrade',
  ],
  5: ['nothing_ready', 'timeout'],
} as const

export type ErrorCode = RefusalCode | (typeof CODES)[keyof typeof CODES][number]

export const ERROR_CODES: Readonly<Record<number, readonly ErrorCode[]>> = CODES

export interface Failure {
  readonly code: ErrorCode
  readonly message: string
  readonly hint: string
  /** Set when an entry was written and then turned out void. */
  readonly entry?: string
  readonly settled?: boolean
}

/** Any failure that a user is shown: what went wrong, and what to do about it. */
export class MeshError extends Error {
  override readonly name = 'MeshError'

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly hint: string,
    readonly written?: Pick<Failure, 'entry' | 'settled'>,
  ) {
    super(message)
  }

  static from(error: unknown): MeshError {
    if (error instanceof MeshError) return error
    if (isDamage(error)) {
      const hint =
        'A snapshot is rebuilt by itself, so try again. If this stays, refill the store with: mesh room repair'
      return new MeshError('damaged', `this peer's copy of the room is damaged: ${error.message}`, hint)
    }
    const { message, code, cause } = error as Partial<NodeJS.ErrnoException>
    if ((error as NodeJS.ErrnoException).syscall !== undefined || code?.startsWith('LEVEL_')) {
      const detail = cause instanceof Error ? `${message}: ${cause.message}` : String(message)
      return new MeshError(
        'disk',
        detail,
        'Check that the path is right, that you may use it and that the disk has room.',
      )
    }
    return new MeshError(
      'internal',
      message ?? String(error),
      'This is a fault in meshlog. meshl.log in the home folder has more.',
    )
  }

  static parse({ code, message, hint, entry, settled }: Failure): MeshError {
    return new MeshError(code, message, hint, entry === undefined ? undefined : { entry, settled })
  }

  toJSON(): Failure {
    return { code: this.code, message: this.message, hint: this.hint, ...this.written }
  }
}

export const entryTooLarge = () =>
  new MeshError(
    'too_large',
    `an entry holds at most ${MAX_ENTRY_BYTES / 1024} KiB, and this one is larger`,
    'Keep long text in a file, and refer to that.',
  )

export function exitCodeOf(code: ErrorCode): number {
  return [2, 4, 5].find((exit) => ERROR_CODES[exit]?.includes(code)) ?? 1
}
