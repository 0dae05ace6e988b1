import { loadSystem } from '../systems.ts'
import { commandsFor } from './commands.ts'
import type { Launch, Reply, Request } from './messages.ts'

const { system, ...setup }: Launch = JSON.parse(process.argv[2] ?? '')
const loading = loadSystem(system).then((loaded) => commandsFor(loaded, setup))

process.on('message', async ({ id, command, args }: Request) => {
  const result: unknown = await Reflect.apply((await loading)[command], undefined, args)
  process.send?.({ id, result } satisfies Reply)
})

// A peer must not outlive a parent that was killed.
process.on('disconnect', () => process.exit())
