import { once } from 'node:events'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import type { Daemon } from './daemons.ts'

/** The official client, on `mesh mcp`. A result that is not ok fails the benchmark. */
export async function toolsOf(daemon: Daemon, cwd?: string) {
  const client = new Client({ name: 'bench', version: '1' })
  await client.connect(new StdioClientTransport({ command: process.execPath, args: daemon.args('mcp'), cwd }))
  async function call(name: string, input: object): Promise<void> {
    const { structuredContent, content } = await client.callTool({ name, arguments: { ...input } })
    if (!(structuredContent as { ok?: boolean } | undefined)?.ok) throw new Error(JSON.stringify(content))
  }
  const { tools } = await client.listTools()
  return {
    call,
    has: (name: string) => tools.some((tool) => tool.name === name),
    close: () => client.close(),
  }
}

/** The socket that the page calls its peer on. */
export async function pageOf({ client }: Daemon) {
  const { host, origin, hash } = new URL(String((await client.call('ui', {})).url))
  const protocols = ['meshlog', `token.${hash.slice(1).split('/')[0]}`]
  const socket = new WebSocket(`ws://${host}/calls`, { protocols, headers: { origin } })
  await once(socket, 'open')
  let id = 0
  const call = (op: string, input: object) =>
    new Promise<void>((resolve, reject) => {
      socket.onmessage = ({ data }) => {
        const reply = JSON.parse(String(data)) as object
        if ('error' in reply) reject(new Error(JSON.stringify(reply.error)))
        if ('result' in reply) resolve()
      }
      socket.send(JSON.stringify({ id: ++id, op, input }))
    })
  return { call, close: () => socket.close() }
}
