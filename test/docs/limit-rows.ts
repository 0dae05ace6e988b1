import { inWords as time } from '../../src/duration.ts'
import type { ErrorCode } from '../../src/errors.ts'
import type * as limits from '../../src/limits.ts'

type Row = [what: string, limit: string, pastIt: string]

const count = (amount: number) => amount.toLocaleString('en')
const error = (code: ErrorCode) => `\`${code}\``

function size(bytes: number): string {
  const power = [3, 2, 1].find((power) => bytes % 1024 ** power === 0) ?? 0
  return `${bytes / 1024 ** power} ${['bytes', 'KiB', 'MiB', 'GiB'][power]}`
}

const TOO_LARGE = error('too_large')
const ROOM_FULL = error('room_full')
const DROPPED = 'Dropped'

/** The table of docs/limits.md, group by group. */
export const rowsFrom = (all: typeof limits): Record<string, Row[]> => ({
  'Tasks and talk': [
    ['An entry with its text, or any one value of a command', size(all.MAX_ENTRY_BYTES), TOO_LARGE],
    ['A name or role; a ref', `${all.MAX_NAME_LENGTH}; ${all.MAX_REF_LENGTH} characters`, error('bad_name')],
    ['Names, mentions, options or dependencies in one entry', count(all.MAX_LIST_LENGTH), TOO_LARGE],
    [
      'A lease; any other duration',
      `${time(all.MAX_LEASE_MS)}; ${time(all.MAX_DURATION_MS)}`,
      error('bad_duration'),
    ],
    ['A priority', `±${count(all.MAX_PRIORITY)}`, error('bad_input')],
    ["A worker's output as a note", size(all.MAX_INLINE_OUTPUT_BYTES), 'Delivered as the file `stdout`'],
    ["A worker's output", size(all.MAX_OUTPUT_BYTES), 'The job fails'],
  ],
  Rooms: [
    ['Peers', count(all.MAX_PEERS), ROOM_FULL],
    ['Voters', count(all.MAX_VOTERS), TOO_LARGE],
    [
      'Participants on one peer; agents added by agents',
      `${all.MAX_HOSTED}; ${all.MAX_AGENT_DEPTH} deep`,
      ROOM_FULL,
    ],
    ['Roles of one participant', count(all.MAX_LIST_LENGTH), ROOM_FULL],
    ['Addresses of a peer; its relays', `${all.MAX_ADDRESSES}; ${all.MAX_RELAYS}`, TOO_LARGE],
    ['Codes of one peer that are neither used up nor expired', count(all.MAX_CODES), TOO_LARGE],
    ['Wrong guesses at a code', count(all.MAX_CODE_GUESSES), error('code_burnt')],
    ['Tries of one code from one home', count(all.MAX_CODE_TRIES), error('code_wrong')],
  ],
  Files: [
    ['A file', size(all.MAX_FILE_BYTES), TOO_LARGE],
    [
      'A path; one name in it',
      `${count(all.MAX_PATH_LENGTH)} bytes, ${all.MAX_PATH_DEPTH} folders; ${all.MAX_SEGMENT_BYTES} bytes`,
      error('bad_path'),
    ],
    [
      'Text that is merged, compared or edited live',
      `${size(all.MAX_TEXT_BYTES)} of UTF-8`,
      `Treated as not text; saving gives ${TOO_LARGE}`,
    ],
    ['The history of live edits to one file', size(all.MAX_DOCUMENT_BYTES), 'Versions are merged by lines'],
    ['Versions of one file in conflict; grants on one path', count(all.MAX_LIST_LENGTH), ROOM_FULL],
    ['Deletions in one entry', count(all.MAX_DELETIONS), 'Written as several entries'],
    ["The list of a delivery's files", `${size(all.MAX_LISTING_BYTES)}, about 100,000 files`, TOO_LARGE],
  ],
  Plans: [
    [
      'People',
      `${all.MIN_PLAN_PEOPLE} to ${all.MAX_PLAN_PEOPLE}`,
      `${error('too_few')}, ${error('plan_full')}`,
    ],
    ['Days; candidates a day', `${all.MAX_PLAN_DAYS}; ${all.MAX_DAY_CANDIDATES}`, TOO_LARGE],
    ['A goal or place', `${all.MAX_PLAN_TEXT_LENGTH} characters`, TOO_LARGE],
    ['Proposals', count(all.MAX_PROPOSALS), 'The plan fails'],
    ['How long a plan is open', time(all.PLAN_LIFE_MS), error('plan_closed')],
    ['A passphrase', `At least ${all.MIN_PASSPHRASE_LENGTH} characters`, error('weak_passphrase')],
    [
      'A calendar file; reading it',
      `${size(all.MAX_CALENDAR_BYTES)}; ${time(all.CALENDAR_DEADLINE_MS)}, ${size(all.CALENDAR_HEAP_MIB * 2 ** 20)}`,
      TOO_LARGE,
    ],
  ],
  Programs: [
    ['A line of `mesh batch`', size(all.MAX_BATCH_LINE_BYTES), `${TOO_LARGE} for that line`],
    [
      'A request to the daemon',
      `${size(all.MAX_REQUEST_BYTES)}, ${count(all.MAX_REQUEST_ITEMS)} JSON values, ${all.MAX_REQUEST_DEPTH} deep`,
      TOO_LARGE,
    ],
    ["Operations in one call of the library's `batch`", count(all.MAX_BATCH_OPERATIONS), TOO_LARGE],
    [
      'Failures that one such call explains',
      count(all.MAX_EXPLAINED_FAILURES),
      'The rest give only their code',
    ],
    ['Answers that a client has not read', size(all.MAX_UNSENT_BYTES), 'Its next requests wait'],
    [
      "A peer's own unsettled writes, with a leader in reach",
      `${all.OWN_SHARE_SEALS} seals' worth`,
      `A write waits, ${time(all.MAX_WRITE_DELAY_MS)} at most`,
    ],
  ],
  'MCP tools': [
    [
      'A list in a result',
      `${all.MAX_TOOL_RECORDS} records or ${all.MAX_TOOL_WORDS} words`,
      'Cut, with a count',
    ],
    [
      'A text in a list; in a history',
      `${all.MAX_TOOL_LISTED_LENGTH}; ${count(all.MAX_TOOL_NOTE_LENGTH)} characters`,
      'Cut, with a count',
    ],
    ['A file for `fs_cat`', size(all.MAX_TOOL_TEXT_LENGTH), TOO_LARGE],
    ['Items from one `wait`', count(all.MAX_TOOL_INBOX_ITEMS), 'The rest comes with the next'],
    ['Waiting in one call', time(all.MAX_TOOL_WAIT_MS), error('timeout')],
  ],
  'The page': [
    ['Connections to one port', count(all.MAX_PAGE_CONNECTIONS), 'Refused'],
    ['Calls at once on one socket', count(all.MAX_PAGE_CALLS), 'The connection is cut'],
    [
      'A request; answers that a page has not read',
      `${size(all.MAX_DOCUMENT_BYTES)}; ${size(all.MAX_UNSENT_BYTES)}; for a guest ${size(all.MAX_GUEST_BYTES)}`,
      'The connection is cut',
    ],
    ['Rows of a folder or a delivery', count(all.MAX_LISTED_FILES), 'Left out, with a count'],
    ["A guest's link, from when it was last asked for", time(all.GUEST_LINK_MS), 'It ends'],
  ],
  'Between peers': [
    [
      "An entry's parents; its date",
      `${all.MAX_PARENTS}; before ${new Date(all.MAX_TIME_MS).getUTCFullYear()}`,
      DROPPED,
    ],
    [
      'A seal',
      `${count(all.MAX_SEAL_ENTRIES)} entries, ${size(all.MAX_SEAL_BYTES)}`,
      'The rest goes into the next',
    ],
    [
      'Unsettled entries from one peer, with a leader in reach',
      `${all.LINK_SHARE_SEALS} seals' worth`,
      'Fetched when there is room',
    ],
    ['A frame', size(all.MAX_FRAME_BYTES), 'The connection is cut'],
    [
      'In one frame',
      `${all.MAX_FRAME_MESSAGES} messages, ${count(all.MAX_FRAME_ENTRIES)} entries, ${count(all.MAX_FRAME_ITEMS)} CBOR items`,
      DROPPED,
    ],
    ['A page of history', `About ${size(all.PAGE_BYTES)}`, 'The rest goes into the next'],
    [
      'For each link, unacknowledged pushes; messages that wait for parents',
      `${size(all.PUSH_WINDOW_BYTES)}; ${size(all.MAX_STALLED_BYTES)}`,
      'Fetched later',
    ],
    ['Entries that wait for the disk', size(all.MAX_UNSYNCED_BYTES), 'The next page waits'],
    ['Bytes that wait for one reader', size(all.MAX_UNSENT_BYTES), 'The connection is cut'],
  ],
  'A relay': [
    ['Circuits to or from one peer', count(all.MAX_CIRCUITS), 'Refused'],
    [
      'Bytes that wait for one slow reader; for all',
      `${size(all.MAX_UNSENT_BYTES)}; ${size(all.MAX_RELAY_WAITING_BYTES)}`,
      'The slowest circuit is cut',
    ],
    ['A caller that has not been let in', `${time(all.STRANGER_MS)}, ${size(all.STRANGER_BYTES)}`, 'Cut off'],
    ['Such callers at once', count(all.MAX_STRANGERS), 'The address with the most loses its oldest'],
    ["A peer's silence", time(all.RELAY_SILENCE_MS), 'It loses its place'],
    [
      'From one IP address or IPv6 /64, codes held; look-ups',
      `${all.MAX_HOLDS_PER_SOURCE}; ${all.MAX_FINDS_PER_MINUTE} a minute`,
      'Refused',
    ],
  ],
})
