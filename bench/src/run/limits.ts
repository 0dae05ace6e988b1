/** For the part of a run that is measured. */
export const MEASURED_LIMIT_S = 120
/** For a whole run, with the writing of its history and the check of its content. */
export const RUN_LIMIT_S = 600

/** The system gave no figure, and not through an error. The message stands in its cell of the table. */
export class NoFigure extends Error {}

export function withinMeasuredLimit<T>(work: () => Promise<T>): Promise<T> {
  return within(MEASURED_LIMIT_S, `did not finish in ${MEASURED_LIMIT_S} s`, work)
}

export function withinRunLimit<T>(work: () => Promise<T>): Promise<T> {
  return within(RUN_LIMIT_S, `did not finish in ${RUN_LIMIT_S} s, set-up and check included`, work)
}

function within<T>(limitS: number, message: string, work: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new NoFigure(message)), limitS * 1000)
    work()
      .then(resolve, reject)
      .finally(() => clearTimeout(timer))
  })
}
