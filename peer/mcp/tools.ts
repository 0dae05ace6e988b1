import { specOf, specs, type Operation } from '../../src/api/operations.ts'
import type { Field, Fields, Spec, Tool } from '../../src/api/spec.ts'
import { inWords } from '../../src/duration.ts'
import { MAX_TOOL_WAIT_MS } from '../../src/limits.ts'

/** An operation as an agent is offered it. */
export interface Offer {
  readonly name: string
  readonly operation: Operation
  readonly spec: Spec
  readonly tool: Tool
  /** All that an agent may give. The participant and the room are never among them. */
  readonly fields: Fields
}

export const OFFERS: readonly Offer[] = (Object.keys(specs) as Operation[]).flatMap((operation) => {
  const spec = specOf(operation)
  const { tool } = spec
  if (!tool) return []
  const fields = Object.entries(spec.input).filter(
    ([name, field]) =>
      !field.forPrograms &&
      field.type !== 'objects' &&
      !tool.without?.includes(name) &&
      !(name in (tool.fixed ?? {})),
  )
  return { name: operation.replaceAll('.', '_'), operation, spec, tool, fields: Object.fromEntries(fields) }
})

/**
 * Help and hints name commands. Run in a shell, those would act as the home's first participant, who is most likely
 * the agent's person.
 */
export const inToolWords = (text: string) =>
  text.replace(/\bmesh ([a-z]+)( [a-z]+\b)?/g, (command, first: string, second?: string) => {
    const has = (name: string) => OFFERS.some((offer) => offer.name === name)
    if (second && has(`${first}_${second.trim()}`)) return `tool ${first}_${second.trim()}`
    return has(first) ? `tool ${first}${second ?? ''}` : `(for your person to run) ${command}`
  })

const STRING = { type: 'string' }
const STRINGS = { type: 'array', items: STRING }

const TYPES: Record<Field['type'], readonly [schema: object, form?: string]> = {
  word: [STRING],
  text: [STRING],
  path: [STRING, 'relative to your workspace'],
  paths: [STRINGS, 'relative to your workspace'],
  flag: [{ type: 'boolean' }],
  integer: [{ type: 'integer' }],
  duration: [STRING, 'such as 90s, 30m or 2h'],
  time: [STRING, 'such as 2h or 2027-03-05T18:00Z'],
  words: [STRINGS],
  texts: [STRINGS],
  objects: [{ type: 'array' }],
}

function schemaOf({ type, help, choices, here }: Field): object {
  const [schema, form] = TYPES[type]
  const meaning = here ? 'the subfolder to write in' : inToolWords(help)
  return { ...schema, ...(choices && { enum: choices }), description: form ? `${meaning}; ${form}` : meaning }
}

export function inputSchemaOf({ fields }: Offer): Record<string, unknown> {
  const named = Object.entries(fields)
  return {
    type: 'object',
    properties: Object.fromEntries(named.map(([name, field]) => [name, schemaOf(field)])),
    required: named.filter(([, { required, here }]) => required || here).map(([name]) => name),
    additionalProperties: false,
  }
}

export const descriptionOf = ({ spec, tool, fields }: Offer) =>
  [
    `${inToolWords(spec.help)}.`,
    tool.advice,
    fields.timeout && `It waits ${inWords(MAX_TOOL_WAIT_MS)} at most.`,
  ]
    .filter(Boolean)
    .join(' ')
