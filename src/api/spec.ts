import type { ErrorCode } from '../errors.ts'

/** What a caller gives for each type of field. A duration is `90s` or milliseconds; a time may also be a date. */
interface Given {
  word: string
  /** On the command line, `-` reads it from standard input. */
  text: string
  path: string
  paths: string | readonly string[]
  flag: boolean
  integer: number
  duration: string | number
  time: string | number
  /** Separated by commas, or repeated. */
  words: string | readonly string[]
  texts: readonly string[]
  objects: readonly unknown[]
}

/** What a handler gets once the input has been checked. */
interface Checked extends Omit<Given, 'duration' | 'time' | 'words' | 'paths'> {
  paths: string[]
  duration: number
  time: { afterMs: number } | { atMs: number }
  words: string[]
}

export interface Field {
  readonly type: keyof Given
  readonly help: string
  /** Given by position on the command line. */
  readonly argument?: true
  /** A last argument whose spaces need no quotes. */
  readonly spaced?: true
  readonly required?: true
  /** What leaving it out is called, when that deserves a code of its own. */
  readonly missing?: { readonly code: ErrorCode; readonly message: string }
  readonly choices?: readonly string[]
  readonly range?: readonly [min: number, max: number]
  /** A path that is the caller's working folder unless given. */
  readonly here?: true
  /** A time zone that is the caller's own unless given. */
  readonly localZone?: true
  /** It has no flag on the command line. */
  readonly forPrograms?: true
  /** It may be longer than an entry. */
  readonly long?: true
  readonly short?: string
  readonly placeholder?: string
}

export type Fields = Readonly<Record<string, Field>>

export const isTypable = (field: Field) => field.type !== 'objects' && !field.forPrograms

/** How `mesh mcp` offers an operation. */
export interface Tool {
  /** What an agent should know beyond the operation's help. */
  readonly advice?: string
  /** It changes nothing in the room or on the disk. */
  readonly reads?: true
  /** The local files that it is given are never shared, so they may be ignored ones. */
  readonly keepsFiles?: true
  /** Fields that an agent may not give. */
  readonly without?: readonly string[]
  /** Fields that the tool gives by itself. */
  readonly fixed?: Readonly<Record<string, unknown>>
}

/** An operation, as data alone. The command line, the local API, the client and the reference are views of it. */
export interface Spec<Output = unknown, Item = unknown> {
  readonly help: string
  readonly example: string
  readonly input: Fields
  /** It writes one entry, and so takes `wait`, `timeout` and `key`. */
  readonly writes?: true
  /** It waits for its entry to settle whenever a majority is in reach. */
  readonly contends?: true
  /** In a home with several participants, it must be told whose act it is. */
  readonly signsOff?: true
  /** Its result comes as a stream of items. */
  readonly streams?: true
  /** It has no command of its own. */
  readonly forPrograms?: true
  /** Only with this is it an MCP tool. Never for a person's approval, nor for an owner's or a key's business. */
  readonly tool?: Tool
  readonly aliases?: readonly string[]
  readonly errors?: readonly ErrorCode[]
  /** Carries the types of the result and of streamed items. It has no value. */
  readonly output: Returns<Output, Item>
}

export type Returns<Output, Item> = { readonly types?: [Output, Item] }
export const returns = <Output, Item = never>(): Returns<Output, Item> => ({})

export const EVERYWHERE = {
  room: { type: 'word', placeholder: 'name', help: 'the room, if not the one in use (MESH_ROOM)' },
  as: { type: 'word', placeholder: 'name', help: 'the participant, if not the first of this home (MESH_AS)' },
} as const satisfies Fields

export const ON_WRITES = {
  wait: { type: 'flag', help: 'return only once the entry is settled' },
  timeout: { type: 'duration', help: 'stop waiting after this long' },
  key: { type: 'word', help: 'a retry with the same key writes nothing and gives the first result' },
} as const satisfies Fields

export const LIMIT = {
  type: 'integer',
  range: [1, Number.MAX_SAFE_INTEGER],
  help: 'show at most this many',
} as const satisfies Field

export const OWN = {
  type: 'flag',
  forPrograms: true,
  help: "refuse rather than use an owner's authority",
} as const satisfies Field

export const fieldsOf = (spec: Spec): Fields => ({
  ...spec.input,
  ...(spec.writes ? ON_WRITES : {}),
  ...EVERYWHERE,
})

type Shaped<F extends Fields, Types extends Record<keyof Given, unknown>> = {
  -readonly [K in keyof F as F[K] extends { required: true } ? K : never]: ValueOf<F[K], Types>
} & { -readonly [K in keyof F as F[K] extends { required: true } ? never : K]?: ValueOf<F[K], Types> }

type ValueOf<F extends Field, Types extends Record<keyof Given, unknown>> = F extends {
  choices: readonly (infer C)[]
}
  ? C
  : Types[F['type']]

type AllFields<S extends Spec> = S['input'] &
  typeof EVERYWHERE &
  (S extends { writes: true } ? typeof ON_WRITES : unknown)

export type GivenInput<S extends Spec> = Shaped<AllFields<S>, Given>
export type CheckedInput<S extends Spec> = Shaped<AllFields<S>, Checked>
export type CheckedFields<F extends Fields> = Shaped<F, Checked>
export type WriteOptions = CheckedFields<typeof ON_WRITES>

export const kebab = (name: string) => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)

/** How the command line spells a field. */
export const spelling = (name: string, field: Field) =>
  field.argument ? `<${kebab(name)}>` : `--${kebab(name)}`
