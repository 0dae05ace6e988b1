import type { Audit, Finding, MemberView, Receipt, RoomView, Status } from '../results.ts'
import { returns, type Field, type Spec } from '../spec.ts'
import { INSTEAD_A_PLAN } from './plans.ts'

const named = (help: string) =>
  ({ type: 'word', argument: true, required: true, help }) as const satisfies Field
const file = (help: string) =>
  ({ type: 'path', argument: true, required: true, help }) as const satisfies Field

export const setupSpecs = {
  init: {
    help: 'Make the home and its first participant',
    example: 'mesh init ann',
    input: { name: named('your name in rooms') },
    errors: ['already_initialised', 'bad_name'],
    output: returns<{ name: string; home: string }>(),
  },
  'room.create': {
    help: 'Found a room, and use it',
    example: 'mesh room create team',
    input: { name: named('the name of the room') },
    errors: ['name_taken', 'bad_name'],
    output: returns<Receipt & { room: RoomView }>(),
  },
  'room.list': {
    help: 'List the rooms of this home',
    example: 'mesh room list',
    input: {},
    output: returns<{ rooms: RoomView[] }>(),
  },
  'room.use': {
    help: 'Choose the room that commands act in',
    example: 'mesh room use team',
    input: { name: named('the name of the room') },
    errors: ['unknown_room'],
    output: returns<{ room: RoomView }>(),
  },
  'room.leave': {
    help: 'Take this peer and its participants out of the room; its log stays readable here',
    example: 'mesh room leave',
    input: {},
    writes: true,
    signsOff: true,
    errors: ['last_owner', 'no_voter', 'not_authorized'],
    output: returns<Receipt>(),
  },
  'room.repair': {
    help: "Check this peer's copy of the room and, if it is damaged, refill it from what is readable and from the other peers",
    example: 'mesh room repair',
    input: {},
    errors: ['disk'],
    output: returns<{
      room: RoomView
      wasDamaged: boolean
      settled: number
      pending: number
      /** Readable entries that follow one which no peer in reach has. */
      stranded: number
      setAside: string[]
    }>(),
  },
  'room.recover': {
    help: 'Give the room new voters after its majority is lost for good, or follow a peer that did',
    example: 'mesh room recover',
    input: {
      voters: {
        type: 'words',
        placeholder: 'names',
        help: 'peers that vote beside this one (default: none)',
      },
      adopt: {
        type: 'word',
        placeholder: 'record',
        help: 'follow the history with this record, as `mesh doctor` shows it',
      },
    },
    signsOff: true,
    errors: ['majority_in_reach', 'unknown_entry', 'paused'],
    output: returns<{ record: string; epoch: number; voters: string[]; adopted: boolean }>(),
  },
  'agent.add': {
    help: 'Add another participant to this peer',
    example: 'mesh agent add builder',
    input: { name: named("the agent's name") },
    writes: true,
    errors: ['name_taken', 'bad_name'],
    output: returns<Partial<Receipt> & { name: string }>(),
  },
  whoami: {
    help: 'Show who you are, here and in the room',
    example: 'mesh whoami',
    input: {},
    output: returns<{
      name: string
      home: string
      peer: string
      participants: string[]
      room: string | null
      id: string | null
      roles: string[]
    }>(),
  },
  members: {
    help: 'List the participants with their roles and condition',
    example: 'mesh members',
    input: {},
    output: returns<{ members: MemberView[] }>(),
  },
  'members.remove': {
    help: "End someone's membership (owners)",
    example: 'mesh members remove bob --peer',
    input: {
      name: named('the participant'),
      peer: { type: 'flag', help: 'evict their peer, with all its participants, its vote and its links' },
    },
    writes: true,
    signsOff: true,
    errors: ['not_authorized', 'last_owner', 'no_voter', 'unknown_name'],
    output: returns<Receipt & { removed: string[]; evicted: boolean }>(),
  },
  role: {
    help: 'Give or take a role (owners); `owner` is one',
    example: 'mesh role bob reviewer --until 7d',
    input: {
      name: named('the participant'),
      role: named('the role'),
      until: { type: 'time', help: 'when the role ends' },
      remove: { type: 'flag', help: 'take the role away' },
    },
    aliases: ['fs.role'],
    writes: true,
    signsOff: true,
    errors: ['not_authorized', 'last_owner', 'name_taken', 'unknown_name'],
    output: returns<Receipt & { member: MemberView }>(),
  },
  voters: {
    help: 'List the peers whose majority settles entries',
    example: 'mesh voters',
    input: {},
    output: returns<{ voters: string[]; pending: string[] | null }>(),
  },
  'voters.set': {
    help: 'Choose the voters (owners)',
    example: 'mesh voters set ann bob cy',
    input: {
      names: {
        type: 'words',
        argument: true,
        required: true,
        help: 'peers, each by one of its participants',
      },
    },
    writes: true,
    signsOff: true,
    errors: ['not_authorized', 'peer_not_ready', 'unknown_name'],
    output: returns<Receipt & { voters: string[] }>(),
  },
  'key.rotate': {
    help: 'Replace your key with the next one that you committed to',
    example: 'mesh key rotate',
    input: {
      next: { type: 'path', help: 'the file from `key export-next`, if the next key was moved away' },
    },
    writes: true,
    errors: ['key_missing', 'wrong_key', 'bad_path'],
    output: returns<Receipt & { key: string }>(),
  },
  'key.export-next': {
    help: 'Move your next key off this machine, so that a thief of the home cannot rotate',
    example: 'mesh key export-next /media/stick/ann.key',
    input: { file: file('where to put it') },
    errors: ['file_exists', 'key_missing', 'bad_path'],
    output: returns<{ file: string }>(),
  },
  'net.pause': {
    help: 'Close and refuse all connections',
    example: 'mesh net pause',
    input: {},
    output: returns<{ paused: true }>(),
  },
  'net.resume': {
    help: 'Connect again after a pause',
    example: 'mesh net resume',
    input: {},
    output: returns<{ paused: false }>(),
  },
  'net.listen': {
    help: 'Accept connections at an address; a new peer listens on loopback only',
    example: 'mesh net listen 0.0.0.0:4780',
    input: {
      address: named('HOST:PORT or a multiaddr'),
      remove: { type: 'flag', help: 'stop listening there' },
    },
    errors: ['bad_address', 'cannot_listen'],
    output: returns<{ listening: string[] }>(),
  },
  'net.dial': {
    help: 'Connect to a member at an address, and remember it',
    example: 'mesh net dial 192.0.2.7:4780',
    input: { address: named('HOST:PORT or a multiaddr') },
    errors: ['bad_address', 'unreachable', 'not_member', 'paused'],
    output: returns<{ peer: string }>(),
  },
  status: {
    help: 'Show what is settled, what is pending, and who is in reach',
    example: 'mesh status --wait --timeout 30s',
    input: {
      wait: { type: 'flag', help: 'return only once nothing is provisional' },
      count: { type: 'integer', help: 'return only once this many entries are settled here' },
      timeout: { type: 'duration', help: 'stop waiting after this long' },
      plan: INSTEAD_A_PLAN,
    },
    errors: ['timeout'],
    output: returns<Status>(),
  },
  doctor: {
    help: 'Look for trouble, and give the remedy for each',
    example: 'mesh doctor',
    input: {
      confirmMove: {
        type: 'flag',
        help: 'vote again: this home was only moved, and no other copy of it has run',
      },
      plan: INSTEAD_A_PLAN,
    },
    output: returns<{ findings: Finding[] }>(),
  },
  verify: {
    help: 'Check every hash, signature and certificate, and fold the log afresh',
    example: 'mesh verify team.meshlog',
    input: {
      file: { type: 'path', argument: true, help: 'an export to check instead of this room' },
      plan: INSTEAD_A_PLAN,
    },
    errors: ['damaged', 'bad_path'],
    output: returns<Audit>(),
  },
  export: {
    help: 'Write the room to one file',
    example: 'mesh export team.meshlog',
    input: { file: file('where to write it; an earlier export there is replaced'), plan: INSTEAD_A_PLAN },
    errors: ['file_exists', 'bad_path'],
    output: returns<{ file: string; entries: number; pending: number }>(),
  },
  import: {
    help: 'Take in what an export has and this peer lacks',
    example: 'mesh import team.meshlog',
    input: { file: file('the export') },
    errors: ['damaged', 'history_differs', 'bad_path'],
    output: returns<{ room: RoomView; added: number; settled: number; pending: number }>(),
  },
} as const satisfies Record<string, Spec>
