/** Runs pieces of work one after another. One that fails does not stop the next. */
export class Turns {
  /** Resolves once all that has been taken on so far has ended, however it ended. */
  idle: Promise<unknown>

  constructor(notBefore: Promise<unknown> = Promise.resolve()) {
    this.idle = notBefore
  }

  take<T>(work: () => Promise<T>): Promise<T> {
    const done = this.idle.then(work)
    this.idle = done.catch(() => undefined)
    return done
  }
}
