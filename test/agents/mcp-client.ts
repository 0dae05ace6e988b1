import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { onTestFinished } from 'vitest'
import { scratch, type Daemon } from '../peer/stage.ts'

/** The official client, on a server that it starts. */
export async function mcpClient(server: {
  command: string
  args: string[]
  cwd?: string
  env?: Record<string, string>
}) {
  const client = new Client({ name: 'test', version: '1' })
  await client.connect(new StdioClientTransport(server))
  onTestFinished(() => client.close())
  /** The structured result, beside `isError`. */
  async function call(
    name: string,
    input: Record<string, unknown> = {},
    signal?: AbortSignal,
  ): Promise<Record<string, unknown>> {
    const { isError, structuredContent } = await client.callTool({ name, arguments: input }, { signal })
    return { isError, ...(structuredContent as object) }
  }
  return { client, call }
}

export async function agentOn(peer: Daemon, name = peer.name) {
  const folder = scratch()
  return {
    folder,
    ...(await mcpClient({ command: process.execPath, args: peer.args('mcp', '--as', name), cwd: folder })),
  }
}
