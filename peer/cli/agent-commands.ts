import { MeshError } from '../../src/errors.ts'
import { homeFolder } from '../../src/store/paths.ts'
import { isProvisional, whereIn, type Globals } from './run.ts'
import type { Setting } from './setting.ts'

const group = 'Agents and workers'

/** Runs a command from a bundle of its own, whose `MeshError` is another class than this one's. */
export function apart<Typed>(
  load: () => Promise<(typed: Typed, setting: Setting) => Promise<number | void>>,
) {
  return async (typed: Record<string, unknown>, globals: Globals) => {
    const setting = {
      ...whereIn(globals),
      home: homeFolder(globals.home),
      json: globals.json ?? false,
      provisional: isProvisional(globals),
      programs: __dirname,
    }
    try {
      return await (
        await load()
      )(typed as Typed, setting)
    } catch (error) {
      throw (error as Error).name === 'MeshError' ? MeshError.parse((error as MeshError).toJSON()) : error
    }
  }
}

export const agentCommands = {
  'agent.setup': {
    group,
    help: 'Give a coding agent a participant, the MCP server and instructions, for the project in this folder',
    example: 'mesh agent setup claude',
    input: {
      client: {
        type: 'word',
        argument: true,
        required: true,
        choices: ['claude', 'codex', 'cursor', 'generic'],
        help: 'the program that the agent runs in',
      },
      name: { type: 'word', help: "the agent's name (default: yours and the client's, as in ann-claude)" },
    },
    errors: ['name_taken', 'bad_name', 'bad_input'],
    run: apart(async () => (await import('../setup/main.ts')).runSetup),
  },
  mcp: {
    group,
    help: "Serve one participant's tools to an MCP client, on standard input and output",
    example: 'mesh mcp --as builder --dir ~/project',
    input: {
      dir: {
        type: 'path',
        placeholder: 'dir',
        help: 'the only folder that tools read and write (default: this one, unless it is / or your home)',
      },
    },
    errors: ['as_required'],
    run: apart(async () => (await import('../mcp/main.ts')).runMcp),
  },
  work: {
    group,
    help: 'Run a command for each ready task, and deliver what it prints and leaves in $MESH_OUT',
    example: 'mesh work --as builder -- ./job.sh',
    input: {
      command: {
        type: 'texts',
        argument: true,
        required: true,
        help: "a program and its arguments, after --; it gets the task's text on standard input, MESH_TASK and MESH_FENCE",
      },
      once: { type: 'flag', help: 'stop after one task; exit 1 if it was not delivered' },
      timeout: { type: 'duration', help: 'stop when no task could be claimed for this long' },
      lease: {
        type: 'duration',
        help: "how long a task stays held if this worker dies (default: the task's lease)",
      },
    },
    errors: ['nothing_ready', 'timeout'],
    run: apart(async () => (await import('../work/main.ts')).runWork),
  },
} as const
