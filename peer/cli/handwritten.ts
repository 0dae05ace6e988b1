import type { Spec } from '../../src/api/spec.ts'
import { agentCommands } from './agent-commands.ts'
import { personCommands } from './person-commands.ts'
import { runEdit, type Globals } from './run.ts'

/** A command that only makes sense on this machine, and so is no operation of the daemon. */
export interface Handwritten extends Pick<Spec, 'help' | 'example' | 'input' | 'errors'> {
  /** Its heading in `mesh --help` and in the reference. */
  readonly group: string
  /** `typed` is as it was typed, unchecked. May give an exit code. */
  run(typed: Record<string, unknown>, globals: Globals): Promise<number | void>
}

/** A dot in a name is a space on the command line. */
export const HANDWRITTEN: Record<string, Handwritten> = {
  ...agentCommands,
  ...personCommands,
  'fs.edit': {
    group: 'Files',
    help: 'Edit a text file in your $EDITOR; each save merges with what others type',
    example: 'mesh fs edit docs/notes.md',
    input: {
      path: {
        type: 'word',
        argument: true,
        required: true,
        help: 'a file of the room, which need not exist yet',
      },
    },
    run: ({ path }, globals) => runEdit(path as string, globals),
  },
}
