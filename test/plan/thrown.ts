import { MeshError } from '../../src/errors.ts'

/** The code and message that some work is refused with. */
export function refusalOf(work: () => unknown): string {
  try {
    work()
    return 'none'
  } catch (error) {
    const { code, message } = MeshError.from(error)
    return `${code}: ${message}`
  }
}
