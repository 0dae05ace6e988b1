import type { Signed } from '../../engine/lookahead.ts'
import type { Scope } from '../../log/crypto.ts'

/** The main thread works from the first signature on and the worker from the last one back, until they meet. */
export interface Job {
  readonly scope: Scope
  readonly signed: readonly Signed[]
  /** Shared. The worker may stop at this index. */
  readonly reached: Int32Array
  /** Shared. The worker found all good from this index on. */
  readonly goodFrom: Int32Array
}
