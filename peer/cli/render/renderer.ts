import type { Operation, Output } from '../../../src/api/operations.ts'

/** The lines that people see for each operation's result. */
export type Renderers<O extends Operation> = { [K in O]: (output: Output<K>) => string[] }
