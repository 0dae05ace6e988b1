import { present } from '../../src/invariant.ts'

/** The only source of chance in a simulation (SplitMix32), so that a seed replays exactly. */
export class Random {
  private state: number

  constructor(seed: number) {
    this.state = seed
    // Neighbouring seeds must not walk the same sequence a few steps apart.
    this.state = this.below(2 ** 32)
  }

  below(limit: number): number {
    let mixed = (this.state = (this.state + 0x9e3779b9) | 0)
    mixed = Math.imul(mixed ^ (mixed >>> 16), 0x21f0aaad)
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97)
    return Math.floor((((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32) * limit)
  }

  between(least: number, most: number): number {
    return least + this.below(most - least + 1)
  }

  chance(probability: number): boolean {
    return probability > 0 && this.below(2 ** 30) < probability * 2 ** 30
  }

  pick<T>(items: readonly T[]): T {
    return present(this.pickIfAny(items), 'something to pick')
  }

  pickIfAny<T>(items: readonly T[]): T | undefined {
    return items[this.below(items.length)]
  }

  /** A key, as often as its weight says. */
  weighted<K extends string>(weights: Readonly<Record<K, number>>): K {
    const choices = Object.entries<number>(weights)
    let rest = this.below(choices.reduce((sum, [, weight]) => sum + weight, 0))
    return present(
      choices.find(([, weight]) => (rest -= weight) < 0),
      'a choice with weight',
    )[0] as K
  }

  shuffled<T>(items: readonly T[]): T[] {
    const rest = [...items]
    return items.flatMap(() => rest.splice(this.below(rest.length), 1))
  }

  bytes(length: number): Uint8Array {
    return new Uint8Array(length).map(() => this.below(256))
  }
}
