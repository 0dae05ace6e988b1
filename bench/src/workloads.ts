import { atRest } from './workloads/at-rest.ts'
import { catchUp, catchUpTurns } from './workloads/catch-up.ts'
import { final } from './workloads/final.ts'
import { heal } from './workloads/heal.ts'
import { awaited, bulk } from './workloads/lone-writer.ts'
import { visible } from './workloads/visible.ts'
import { writers } from './workloads/writers.ts'

/** In the order of the table. */
export const workloads = [final, visible, awaited, writers, bulk, catchUp, catchUpTurns, heal, atRest]
