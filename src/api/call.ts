import type { Pin } from '../engine/chain.ts'
import { keys } from '../engine/layout.ts'
import { MeshError, type ErrorCode } from '../errors.ts'
import type { EntryId, RoomId } from '../log/ids.ts'
import type { Member } from '../room/records.ts'
import type { State } from '../room/state.ts'
import { notInitialised } from '../store/paths.ts'
import type { LocalPeer } from './local-peer.ts'
import type { OpenRoom } from './open-room.ts'
import { commandOf, specOf, type Checked, type Item, type Operation, type Output } from './operations.ts'
import { planRoom } from './plans/choice.ts'
import type { Presence } from './presence.ts'
import { refusalError } from './refusals.ts'
import { Tree } from './share/tree.ts'

/** Sends a stream's items, or a report of progress. */
export type Emit<O extends Operation> = (items: Item<O>[]) => Promise<void> | void

export type Handlers<O extends Operation> = {
  [K in O]: (input: Checked<K>, call: Call, emit: Emit<K>) => Output<K> | Promise<Output<K>>
}

const MIN_PREFIX = 6

/** One call of an operation: the room that it is in, and the participant that it is for. */
export class Call {
  /** Nobody need be behind it, as when an open page looks again. So it is no sign of life, and keeps no lease. */
  isUnattended = false
  private opened?: OpenRoom

  constructor(
    readonly peer: LocalPeer,
    readonly operation: Operation,
    readonly where: { readonly room?: string; readonly as?: string; readonly plan?: string },
    readonly signal?: AbortSignal,
    /** Called once its entry is in the log, so that the next write of a batch may start. */
    readonly onWritten?: () => void,
  ) {
    if (operation !== 'init' && peer.home.settings.participants.length === 0)
      throw notInitialised(peer.home.path)
  }

  /** The room, if the call has looked at one. */
  get touched(): OpenRoom | undefined {
    return this.opened
  }

  /** No room was named, and none is in use. */
  get isRoomless(): boolean {
    return this.where.room === undefined && !this.peer.home.settings.current
  }

  get room(): OpenRoom {
    const { room, plan } = this.where
    return (this.opened ??= this.meansPlan ? planRoom(this.peer, plan) : this.roomNamed(room))
  }

  get view(): State {
    return this.room.engine.view()
  }

  /** The room's files, as the participant may see them.  */
  get tree(): Tree {
    return new Tree(this.peer.shareOf(this.room), this.me.id)
  }

  get presence(): Presence {
    return this.peer.presenceIn(this.room)
  }

  /** The name in this home of the participant that acts. In a plan, every agent acts for the home's person. */
  get name(): string {
    const { caller } = this
    return this.operation.startsWith('plan.') ? (this.peer.home.settings.participants[0] as string) : caller
  }

  get caller(): string {
    const { participants } = this.peer.home.settings
    const { as } = this.where
    if (as === undefined) {
      if (specOf(this.operation).signsOff) this.requireAs()
      return participants[0] as string
    }
    // A participant whose name got a suffix in the room answers to both.
    const hosted = participants.includes(as)
      ? as
      : this.opened?.hosted().find(({ name }) => name === as)?.asked
    if (hosted) return hosted
    throw new MeshError(
      'unknown_participant',
      `this home has no participant ${as}, only ${participants.join(', ')}`,
      `Add one with: mesh agent add ${as}`,
    )
  }

  get member(): Member | undefined {
    const member = this.room.memberCalled(this.name)
    if (member && !this.isUnattended) this.presence.see(member.id)
    return member
  }

  get me(): Member {
    const member = this.member ?? this.bringIn()
    if (member && !member.removed) return member
    if (this.room.engine.chain.pin)
      throw new MeshError(
        'not_member',
        'this peer has not caught up with its inviter yet',
        'See how far it is with: mesh status',
      )
    throw refusalError({ code: 'not_member', message: `${this.name} is not in this room` })
  }

  /** For an act that is an owner's only in some cases. */
  requireAs(): void {
    if (this.where.as === undefined && this.peer.home.settings.participants.length > 1)
      throw this.asRequired()
  }

  /** For an act on what is another's, which a caller can rule out with `own`. */
  actAsOwner({ own }: { own?: boolean }, message: string): void {
    if (own) throw new MeshError('not_authorized', message, 'Ask them, or an owner, to do it.')
    this.requireAs()
  }

  /** Opens the room anew on another history, and goes on in that one. */
  async follow(shared: number, pin: Pin): Promise<OpenRoom> {
    return (this.opened = await this.peer.follow(this.room, shared, pin))
  }

  roomNamed(name: string | undefined): OpenRoom {
    const id = this.roomIdOf(name)
    const fault = this.peer.outages.faultOf(id)
    const room = fault ? undefined : this.peer.room(id)
    if (room) return room
    throw fault ?? new MeshError('daemon', 'the room is being opened anew', 'Run the command again.')
  }

  roomIdOf(name: string | undefined): RoomId {
    const { rooms, current } = this.peer.home.settings
    const id = name === undefined ? current : rooms.find((room) => room.name === name || room.id === name)?.id
    if (id) return id
    if (name !== undefined)
      throw new MeshError(
        'unknown_room',
        `this home has no room ${name}`,
        'List its rooms with: mesh room list',
      )
    throw new MeshError(
      'no_room',
      'this home is in no room yet',
      `Found one with \`mesh room create <name>\`, or join one with \`mesh join <link>\`.${this.peer.desk.rooms.length > 0 ? ' For its plans, see: mesh plan list' : ''}`,
    )
  }

  /** An entry's id from the start of it. */
  async entryId(typed: string, code: ErrorCode, hint: string): Promise<EntryId> {
    const { engine, store } = this.room
    const prefix = typed.toLowerCase()
    if (engine.replica.has(prefix as EntryId)) return prefix as EntryId
    if (!new RegExp(`^[0-9a-f]{${MIN_PREFIX},64}$`).test(prefix))
      throw new MeshError(code, `${typed} is not an id, or its first ${MIN_PREFIX} or more characters`, hint)
    const provisional = engine.replica.tail.order().filter(({ id }) => id.startsWith(prefix))
    await this.room.synced()
    const settled = (await store.keysUnder(keys.place(prefix), 2)).map(
      (key) => key.slice(keys.place('').length) as EntryId,
    )
    const [id, another] = new Set([...provisional.map(({ id }) => id), ...settled])
    if (id && !another) return id
    throw new MeshError(
      code,
      another ? `more than one id starts with ${typed}` : `no id starts with ${typed}`,
      hint,
    )
  }

  /** Commands that can look at a plan's log do so unasked only in a home that has nothing else. */
  private get meansPlan(): boolean {
    if (this.operation.startsWith('plan.') || this.where.plan !== undefined) return true
    return this.isRoomless && 'plan' in specOf(this.operation).input && this.peer.desk.rooms.length > 0
  }

  /** A participant of this home comes into another of its rooms when it first acts there. */
  private bringIn(): Member | undefined {
    const sponsor = this.room.anyAuthor()
    if (sponsor)
      this.room.engine.write(sponsor, 'agent.add', { name: this.name, ...this.peer.home.keyring.addKeys() })
    return this.member
  }

  private asRequired(): MeshError {
    const { participants } = this.peer.home.settings
    const message = `this home has several participants (${participants.join(', ')}), so ${commandOf(this.operation)} must say whose act it is`
    return new MeshError('as_required', message, 'Add --as <name>, or set MESH_AS.')
  }
}
