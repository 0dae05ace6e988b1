import { runProgram } from './commands.ts'
import { meshProgram } from './program.ts'

void runProgram(meshProgram())
