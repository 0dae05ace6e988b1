import { loadSystem } from '../systems.ts'
import { commandsFor } from './commands.ts'
import type { Launch, Reply, Request } from './messages.ts'

const { system, ...setup } = JSON.parse(process.argv[2] ?? '') as Launch
const loading = loadSystem(system).then((loaded) => commandsFor(loaded, setup))

async function answer({ id, command, args }: Request): Promise<void> {
  const result: unknown = await Reflect.apply((await loading)[command], undefined, args)
  process.send?.({ id, result } satisfies Reply)
}

process.on('message', (request: Request) => void answer(request))

// A peer must not outlive a parent that was killed.
process.on('disconnect', () => process.exit())
