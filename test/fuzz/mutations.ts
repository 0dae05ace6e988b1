import fc from 'fast-check'

/** Replaces `cut` units at a place with something, or with a copy of what comes before. */
const splices = <T>(inserts: fc.Arbitrary<T>) =>
  fc.array(
    fc.record({
      at: fc.noBias(fc.nat()),
      cut: fc.constantFrom(0, 1, 1, 2, 9, Infinity),
      insert: fc.option(inserts),
    }),
    {
      minLength: 1,
      maxLength: 3,
    },
  )

/** Headers that open containers, announce huge lengths, or stand for what strict CBOR leaves out. */
const TELLING_BYTES = [
  0, 0x0a, 0x18, 0x1b, 0x20, 0x40, 0x5b, 0x5f, 0x7b, 0x81, 0x9b, 0x9f, 0xa1, 0xbb, 0xc2, 0xf7, 0xfb, 0xff,
]

export const byteMutations = splices(
  fc.array(fc.oneof(fc.constantFrom(...TELLING_BYTES), fc.nat(255)), { maxLength: 3 }),
).map((edits) => ({
  edits,
  applyTo: (valid: Uint8Array) =>
    edits.reduce((bytes, { at, cut, insert }) => {
      const place = at % (bytes.length + 1)
      const added = insert ? Uint8Array.from(insert) : bytes.subarray(Math.max(0, place - 8), place)
      return Buffer.concat([bytes.subarray(0, place), added, bytes.subarray(place + cut)])
    }, Buffer.from(valid)),
}))

const TELLING_TEXT = [
  ...'0 1 9 00 24 60 99999 - .. . / : , [ ] { } " \\ % e pm ß İ ٣ ３ 😀'.split(' '),
  ...' \t\r\n\0\u00a0\u0301\u200b\u202e\ufeff\ud800'.split(''),
]

/** Valid texts, the same with slips in them, and noise. */
export function around(valid: fc.Arbitrary<string>): fc.Arbitrary<string> {
  const inserts = fc.oneof(fc.constantFrom('', ...TELLING_TEXT), fc.string({ maxLength: 3 }))
  const mutated = fc.tuple(valid, splices(inserts)).map(([start, edits]) =>
    edits.reduce((text, { at, cut, insert }) => {
      const place = at % (text.length + 1)
      return text.slice(0, place) + (insert ?? text.slice(0, place)) + text.slice(place + cut)
    }, start),
  )
  return fc.oneof(valid, { arbitrary: mutated, weight: 6 }, fc.string({ unit: 'binary' }))
}

const TELLING_VALUES: unknown[] = [
  null,
  true,
  false,
  0,
  1,
  -1,
  0.5,
  2 ** 32,
  Number.MAX_SAFE_INTEGER,
  1e300,
  '',
  ' ',
  '__proto__',
  'constructor',
  '0'.repeat(64),
  [],
  [[]],
  [null],
  {},
  { toString: 0 },
]

type Container = Record<string, unknown>
const isContainer = (value: unknown): value is Container =>
  typeof value === 'object' && value !== null && !(value instanceof Uint8Array)

const placesIn = (value: unknown): [Container, string][] =>
  isContainer(value)
    ? Object.keys(value).flatMap((key) => [[value, key] as [Container, string], ...placesIn(value[key])])
    : []

/** Changes one part of a decoded value, so that the result gets past the syntax and reaches what is behind it. */
export const valueMutations = fc
  .record({
    at: fc.noBias(fc.nat()),
    other: fc.noBias(fc.nat()),
    how: fc.constantFrom('replace', 'nudge', 'nudge', 'borrow', 'drop'),
    value: fc.oneof(
      { arbitrary: fc.constantFrom(...TELLING_VALUES), weight: 3 },
      fc.jsonValue({ maxDepth: 2 }),
    ),
    bytes: byteMutations,
  })
  .map((mutation) => ({
    mutation,
    applyTo(valid: unknown): unknown {
      const { at, other, how, value, bytes } = mutation
      const root = { value: structuredClone(valid) }
      const places = placesIn(root)
      const [container, key] = places[at % places.length] as [Container, string]
      const [lender, lent] = places[other % places.length] as [Container, string]
      const old = container[key]
      if (how === 'drop' && Array.isArray(container)) container.splice(Number(key), 1)
      else if (how === 'drop' && container !== root) delete container[key]
      else if (how === 'borrow') container[key] = structuredClone(lender[lent])
      else if (how === 'nudge' && typeof old === 'number') container[key] = old + (other % 5) - 2
      else if (how === 'nudge' && old instanceof Uint8Array) container[key] = bytes.applyTo(old)
      else container[key] = value
      return root.value
    },
  }))
