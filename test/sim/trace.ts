import { short } from './checks/violation.ts'
import type { Message, Watcher } from './watcher.ts'
import type { World } from './world.ts'

function brief(key: string, value: unknown): unknown {
  if (key === 'type' || key === 'clockMs') return undefined
  if (value instanceof Uint8Array) return value.length
  return typeof value === 'string' ? short(value) : value
}

const describe = (message: Message) => `${message.type} ${JSON.stringify(message, brief).replaceAll('"', '')}`

/** Prints what happens, for reading a seed that fails. */
export function trace({ timeline }: World): Watcher {
  const print = (line: string) => console.log(`${String(timeline.nowMs).padStart(6)} ${line}`)
  return {
    onStart: ({ name, head }) => print(`${name} starts at seal ${head.number}`),
    onSigned: ({ kind, id }) => print(`${kind} ${short(id)} is signed`),
    onDurable: ({ name }, changes) => print(`${name} has synced ${changes.length} rows`),
    onSend: ({ from, to, messages }) => {
      for (const message of messages) print(`${from.name} > ${to.name} ${describe(message)}`)
    },
  }
}
