import { MAX_LEASE_MS, MAX_TIME_MS } from '../../limits.ts'
import type { TaskReceipt } from '../results.ts'
import { ON_WRITES, returns, type Field, type Spec } from '../spec.ts'

/** How long a worker may go on without further news. */
export interface Term {
  endsMs: number
  leftMs: number
}

const provisional = {
  type: 'flag',
  help: 'a claim or renewal counts before it is settled',
} as const satisfies Field

/** What workers and `mesh mcp` ask of their peer. */
export const agentSpecs = {
  'jobs.claim': {
    help: 'Block until a task is ready and claimed, as `mesh work` does',
    example: 'mesh work --lease 2m --timeout 1h -- ./job.sh',
    input: {
      except: { type: 'objects', help: 'the refs of tasks to leave to others' },
      lease: { type: 'duration', range: [1, MAX_LEASE_MS], help: "the lease's length (default: the task's)" },
      provisional,
      timeout: { type: 'duration', help: 'give up after this long' },
      key: ON_WRITES.key,
    },
    forPrograms: true,
    contends: true,
    errors: ['nothing_ready', 'timeout'],
    output: returns<TaskReceipt & { term: Term }>(),
  },
  'jobs.hold': {
    help: "Renew a claim when that is due, and return once its lease's end has moved",
    example: '{"op":"jobs.hold","input":{"ref":"fix-login","claim":"…","endsMs":1804269600000}}',
    input: {
      ref: { type: 'word', required: true, help: 'the name or id of the task' },
      claim: { type: 'word', required: true, help: "the claim's entry" },
      endsMs: {
        type: 'integer',
        required: true,
        range: [0, MAX_TIME_MS],
        help: 'the end that was last given',
      },
      provisional,
    },
    forPrograms: true,
    errors: ['not_holder'],
    output: returns<Term>(),
  },
  'leases.tend': {
    help: 'Renew the leases and locks that are due, unless their holder has long been silent',
    example: '{"op":"leases.tend","input":{"silent":"2m"}}',
    input: { silent: { type: 'duration', required: true, help: 'the time since its last sign of life' } },
    forPrograms: true,
    /** `nextMs` is when to ask again, or null if only a sign of life makes that worthwhile. */
    output: returns<{ nextMs: number | null }>(),
  },
} as const satisfies Record<string, Spec>
