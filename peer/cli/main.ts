import { runProgram } from './commands.ts'
import { meshProgram } from './program.ts'

void runProgram(meshProgram(process.argv.slice(2)))
