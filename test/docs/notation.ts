import type * as z from 'zod/mini'
import { invariant } from '../../src/invariant.ts'
import { fits } from '../../src/log/cbor.ts'

type Shape = z.core.$ZodType

const WIDTH = 110
const LONGEST_FIXED_BYTES = 64

const checksOf = (shape: Shape) =>
  (shape._zod.def.checks ?? []).map((check) => (check as z.core.$ZodChecks)._zod.def)

function boundsOf(shape: Shape): string {
  let [least, most]: unknown[] = []
  for (const check of checksOf(shape)) {
    if (check.check === 'greater_than') least = check.value
    else if (check.check === 'less_than') most = check.value
    else if (check.check === 'min_length') least = check.minimum
    else if (check.check === 'max_length') most = check.maximum
    else if (check.check === 'length_equals') return `(${check.length})`
  }
  return least === undefined && most === undefined ? '' : `(${[least, most].join('..')})`
}

function conditionsOf(shape: Shape): string {
  const conditions = checksOf(shape).map((check) =>
    check.check === 'string_format'
      ? ` ${String(check.pattern)}`
      : (check.check as string) === 'custom'
        ? '†'
        : '',
  )
  return conditions.join('')
}

/** Byte strings are checked by a function, so their length is found by trying. */
function byteString(shape: Shape): string {
  const takes = (length: number) => fits(shape as z.ZodMiniType, new Uint8Array(length))
  if (takes(1000)) return `bytes${boundsOf(shape)}`
  const length = [...Array(LONGEST_FIXED_BYTES + 1).keys()].find(takes)
  invariant(length !== undefined, 'a custom shape has a name, or is of bytes')
  return `bytes(${length})`
}

/** Writes shapes as docs/format.md explains. One that has a name goes by it, but in its own definition. */
export function notation(names: ReadonlyMap<Shape, string>): (name: string, shape: Shape) => string {
  const nested = (shape: Shape) => names.get(shape) ?? spelt(shape)

  function spelt(shape: Shape): string {
    const { def } = (shape as z.core.$ZodTypes)._zod
    const limits = boundsOf(shape) + conditionsOf(shape)
    if (def.type === 'object') {
      const fields = Object.entries(def.shape).map(([key, field]) =>
        field._zod.def.type === 'optional'
          ? `${key}?:\u00a0${nested(field)}`
          : `${key}:\u00a0${nested(field)}`,
      )
      return `{${fields.join(', ')}}`
    }
    if (def.type === 'optional') return nested(def.innerType)
    if (def.type === 'nullable') return `${nested(def.innerType)} | null`
    if (def.type === 'union') return def.options.map(nested).join(' | ')
    if (def.type === 'array') return `[${nested(def.element)}…]${limits}`
    if (def.type === 'tuple') return `[${def.items.map(nested).join(', ')}]`
    if (def.type === 'record') return `{${nested(def.keyType)}: ${nested(def.valueType)}…}`
    if (def.type === 'literal') return def.values.map((value) => JSON.stringify(value)).join(' | ')
    if (def.type === 'enum')
      return Object.values(def.entries)
        .map((value) => `"${value}"`)
        .join(' | ')
    if (def.type === 'custom') return byteString(shape)
    const word = { string: 'text', number: 'int', boolean: 'bool', unknown: 'any' }[def.type as string]
    invariant(word, `the notation has a word for ${def.type}`)
    return word + limits
  }

  return (name, shape) => {
    const { def } = (shape as z.core.$ZodTypes)._zod
    const choices = def.type === 'union' ? def.options.map(nested) : [spelt(shape)]
    const lines = choices.map((choice, at) => (at === 0 ? `${name} = ${choice}` : `  | ${choice}`))
    const wrap = new RegExp(`(?=.{${WIDTH + 1}})(.{1,${WIDTH - 5}}[,|]) `, 'g')
    return lines.map((line) => line.replace(wrap, '$1\n    ').replaceAll('\u00a0', ' ')).join('\n')
  }
}
