const KiB = 1024
const MiB = 1024 * KiB

export const SECOND_MS = 1000
export const MINUTE_MS = 60 * SECOND_MS
export const HOUR_MS = 60 * MINUTE_MS
export const DAY_MS = 24 * HOUR_MS

/** Bounds that every peer must agree on: changing one changes the format. */
export const MAX_ENTRY_BYTES = 64 * KiB
export const MAX_PARENTS = 64
export const MAX_TIME_MS = Date.UTC(9999, 0)
export const MAX_NAME_LENGTH = 64
export const MAX_REF_LENGTH = 128
export const MAX_LIST_LENGTH = 64
export const MAX_LEASE_MS = 7 * DAY_MS
export const MAX_PRIORITY = 1_000_000
export const MAX_VOTERS = 7
/** Anyone may add agents to their peer, and a mention costs a step for each participant. */
export const MAX_HOSTED = 256
export const MAX_AGENT_DEPTH = 8
export const MAX_FILE_BYTES = 64 * 1024 * MiB
export const CHUNK_BYTES = 256 * KiB
export const MAX_PATH_LENGTH = 1024
export const MAX_PATH_DEPTH = 64
export const MAX_SEGMENT_BYTES = 255
export const MAX_DELETIONS = 256
export const MAX_SEAL_ENTRIES = 1024
export const MAX_SEAL_BYTES = 256 * KiB

/** Bounds on what one remote peer can make this one hold. */
export const PAGE_BYTES = 512 * KiB
export const MAX_FRAME_BYTES = 8 * MiB
export const MAX_FRAME_ITEMS = 100_000
export const MAX_FRAME_MESSAGES = 16
export const MAX_FRAME_ENTRIES = 4096
export const PUSH_WINDOW_BYTES = 2 * MiB
export const MAX_STALLED_BYTES = 2 * MiB
export const MAX_UNSENT_BYTES = 16 * MiB
export const MAX_UNSYNCED_BYTES = 4 * MiB
export const MAX_PEERS = 1024
export const MAX_ADDRESSES = 16
export const MAX_RELAYS = 8

/** How far ahead of the room's leader a peer writes, and how much that is unsettled it takes from each other peer. */
export const OWN_SHARE_SEALS = 2
export const LINK_SHARE_SEALS = 4
/** The longest that a write waits for its peer's share. */
export const MAX_WRITE_DELAY_MS = SECOND_MS

/** Beyond these a text is not merged, compared or edited live. Peers must agree on them to show the same files. */
export const MAX_TEXT_BYTES = 2 * MiB
export const MAX_DOCUMENT_BYTES = 8 * MiB

/** The list of the files of one delivery. */
export const MAX_LISTING_BYTES = 16 * MiB

/** Failed handshakes that burn a code at its inviter, and that a joiner spends on one. */
export const MAX_CODE_GUESSES = 10
export const MAX_CODE_TRIES = 3
/** The codes that one peer answers for. */
export const MAX_CODES = 64

/** A plan's window. A day has more than 48 half hours when the clocks go back, which is by two hours at most. */
export const MAX_PLAN_DAYS = 31
export const MAX_DAY_CANDIDATES = 52
export const MIN_PLAN_PEOPLE = 2
export const MAX_PLAN_PEOPLE = 8
export const MAX_PROPOSALS = 3
export const PLAN_LIFE_MS = 7 * DAY_MS
/** For this long after its last day, a plan still tells those who were away how it ended. */
export const PLAN_AFTERLIFE_MS = 7 * DAY_MS
export const MAX_PLAN_TEXT_LENGTH = 500
/** So many fit an entry with room to spare, and checking them holds a peer up for about 40 ms. */
export const ANSWER_PART_CANDIDATES = 400
export const MIN_PASSPHRASE_LENGTH = 8
export const CANDIDATE_STEP_MS = 30 * MINUTE_MS

/** Reading one calendar file. */
export const MAX_CALENDAR_BYTES = 64 * MiB
export const CALENDAR_DEADLINE_MS = 20 * SECOND_MS
export const CALENDAR_HEAP_MIB = 1024

/** What a worker's command prints: up to the first it is the delivery's note, and up to the second a file. */
export const MAX_INLINE_OUTPUT_BYTES = 16 * KiB
export const MAX_OUTPUT_BYTES = 256 * MiB

/** Bounds on a local client. */
export const MAX_REQUEST_BYTES = 16 * MiB
export const MAX_REQUEST_ITEMS = 1_000_000
export const MAX_REQUEST_DEPTH = 16
export const MAX_BATCH_OPERATIONS = 100_000
/** An explanation can be a hundred times as long as its operation. */
export const MAX_EXPLAINED_FAILURES = 10_000
/** JSON may spell a character with six. */
export const MAX_BATCH_LINE_BYTES = 8 * MAX_ENTRY_BYTES
export const MAX_DURATION_MS = 3650 * DAY_MS

/** The page's server. A guest is an outsider, and the answer to the largest plan takes a quarter of this. */
export const MAX_PAGE_CONNECTIONS = 256
export const MAX_PAGE_CALLS = 128
export const MAX_GUEST_BYTES = MiB
export const MAX_LISTED_FILES = 200
/** A plan ends within a week, and a guest gets as long again to fetch the event. */
export const GUEST_LINK_MS = 2 * PLAN_LIFE_MS

/** An MCP result goes into a model's context, so each list and text in it is bounded. */
export const MAX_TOOL_RECORDS = 30
export const MAX_TOOL_WORDS = 100
export const MAX_TOOL_TEXT_LENGTH = 64 * KiB
export const MAX_TOOL_LISTED_LENGTH = 300
/** Notes in a history may be a task's only instructions. */
export const MAX_TOOL_NOTE_LENGTH = 2000
/** Inbox items are shown whole. */
export const MAX_TOOL_INBOX_ITEMS = 10
/** Clients give up on a call after a minute, and what a wait marked as read after that would reach nobody. */
export const MAX_TOOL_WAIT_MS = 50 * SECOND_MS

/** A relay's circuits to or from one peer: a voter of a large room has one with every other. */
export const MAX_CIRCUITS = 256
/** For all readers that are slower than their senders, together. */
export const MAX_RELAY_WAITING_BYTES = 16 * MAX_UNSENT_BYTES
/** What a caller may cost a relay before it has been let in. */
export const STRANGER_MS = 10 * SECOND_MS
export const STRANGER_BYTES = 64 * KiB
export const MAX_STRANGERS = 256
/** A peer that comes back replaces its old connection at once, so this only frees the places of those that do not. */
export const RELAY_SILENCE_MS = MINUTE_MS / 2
/** At a rendezvous, from one source. */
export const MAX_HOLDS_PER_SOURCE = 4 * MAX_CODES
export const MAX_FINDS_PER_MINUTE = 120

export const DEFAULT_LEASE_MS = 30 * MINUTE_MS
export const DEFAULT_UNCLAIMED_MS = DAY_MS
