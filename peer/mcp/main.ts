import { McpServer, type CallToolResult, type StandardSchemaWithJSON } from '@modelcontextprotocol/server'
import { serveStdio } from '@modelcontextprotocol/server/stdio'
import manifest from '../../package.json' with { type: 'json' }
import { MeshError } from '../../src/errors.ts'
import { clientIn, type Setting } from '../cli/setting.ts'
import { safe } from '../cli/terminal.ts'
import { Agent } from './agent.ts'
import { INSTRUCTIONS } from './instructions.ts'
import { failure, isOrdinary, success, type Result } from './results.ts'
import { descriptionOf, inputSchemaOf, OFFERS, type Offer } from './tools.ts'
import { Workspace } from './workspace.ts'

/** It only describes the input. The operation checks it, and its errors have a code and a hint. */
function schemaFor(offer: Offer): StandardSchemaWithJSON<Result> {
  const schema = () => inputSchemaOf(offer)
  const validate = (value: unknown) => ({ value: value as Result })
  return {
    '~standard': { version: 1, vendor: 'meshlog', validate, jsonSchema: { input: schema, output: schema } },
  }
}

const reply = (result: Result, isError: boolean): CallToolResult => ({
  content: [{ type: 'text', text: JSON.stringify(result) }],
  structuredContent: result,
  isError,
})

function serverFor(agent: Agent, name: string): McpServer {
  const instructions = `You are ${name}.\n${INSTRUCTIONS}`
  const server = new McpServer({ name: 'meshlog', version: manifest.version }, { instructions })
  for (const offer of OFFERS) {
    const { contends } = offer.spec
    const annotations = { readOnlyHint: offer.tool.reads === true }
    const config = { description: descriptionOf(offer), inputSchema: schemaFor(offer), annotations }
    server.registerTool(offer.name, config, (given, { mcpReq }) =>
      agent.call(offer, given, mcpReq.signal).then(
        (output) => reply(success(output, contends), false),
        (cause: unknown) => {
          const error = MeshError.from(cause)
          return reply(failure(error), !isOrdinary(error, contends))
        },
      ),
    )
  }
  return server
}

/** `mesh mcp`. It serves until its client closes standard input. */
export async function runMcp({ dir }: { dir?: string }, setting: Setting): Promise<void> {
  const workspace = new Workspace(dir)
  const client = clientIn(setting)
  try {
    const { name, room, participants } = await client.call('whoami', { room: setting.room, as: setting.as })
    if (setting.as === undefined && participants.length > 1) {
      throw new MeshError(
        'as_required',
        `this home has several participants (${participants.join(', ')}), so mesh mcp must say whom it serves`,
        'Add --as <name>, or let `mesh agent setup` write the configuration.',
      )
    }
    // Fixed now, so that neither `mesh room use` nor a new participant moves it.
    const agent = new Agent(
      client,
      { room: room ?? undefined, as: setting.as ?? (participants[0] as string) },
      workspace,
    )
    const ended = new Promise((resolve) => process.stdin.once('end', resolve).once('close', resolve))
    const onerror = ({ message }: Error) => void process.stderr.write(`${safe(message)}\n`)
    const served = serveStdio(() => serverFor(agent, name), { onerror })
    await ended
    await served.close()
  } finally {
    await client.close()
  }
}
