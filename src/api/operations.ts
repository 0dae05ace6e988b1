import type { CheckedInput, GivenInput, Spec } from './spec.ts'
import { agentSpecs } from './specs/agents.ts'
import { inviteSpecs } from './specs/invites.ts'
import { networkSpecs } from './specs/network.ts'
import { guestLinkSpecs, pageSpecs } from './specs/page.ts'
import { planSpecs } from './specs/plans.ts'
import { setupSpecs } from './specs/setup.ts'
import { talkSpecs } from './specs/talk.ts'
import { taskSpecs } from './specs/tasks.ts'
import { fileSpecs } from './specs/files.ts'

export const GROUPS = {
  Tasks: taskSpecs,
  Files: fileSpecs,
  Plans: { ...planSpecs, ...guestLinkSpecs },
  'Talk and attention': { ...talkSpecs, ...pageSpecs },
  'Agents and workers': agentSpecs,
  'Rooms, people and the network': { ...setupSpecs, ...inviteSpecs, ...networkSpecs },
}

/** Every operation. A dot in a name is a space on the command line. */
export const specs = {
  ...taskSpecs,
  ...fileSpecs,
  ...planSpecs,
  ...guestLinkSpecs,
  ...talkSpecs,
  ...pageSpecs,
  ...agentSpecs,
  ...setupSpecs,
  ...inviteSpecs,
  ...networkSpecs,
}

type Specs = typeof specs
export type Operation = keyof Specs
export type Input<O extends Operation> = GivenInput<Specs[O]>
export type Checked<O extends Operation> = CheckedInput<Specs[O]>
export type Output<O extends Operation> = NonNullable<Specs[O]['output']['types']>[0]
export type Item<O extends Operation> = NonNullable<Specs[O]['output']['types']>[1]

export const isOperation = (name: unknown): name is Operation =>
  typeof name === 'string' && Object.hasOwn(specs, name)
/** What a line of a batch names, with a space or a dot between its words. */
export const operationIn = (op: unknown) => (typeof op === 'string' ? op.replaceAll(' ', '.') : op)

export const specOf = (operation: Operation): Spec => specs[operation]
export const commandOf = (operation: string) => `mesh ${operation.replaceAll('.', ' ')}`

export interface CallOptions<O extends Operation> {
  readonly signal?: AbortSignal
  /** Gets a stream's items, or reports of progress. The next ones wait for what it returns. */
  readonly onItems?: (items: Item<O>[]) => Promise<void> | void
}

/** A peer's operations, whether it runs in this process or as a daemon. A failure rejects with a `MeshError`. */
export interface Client {
  call<O extends Operation>(operation: O, input: Input<O>, options?: CallOptions<O>): Promise<Output<O>>
  close(): Promise<void>
}
