import { isBuiltin } from 'node:module'

/** The package that a specifier names, if it names one. */
export const packageOf = (specifier: string): string[] =>
  isBuiltin(specifier) ? [] : (/^(?:@[\w.-]+\/)?\w[\w.-]*/.exec(specifier)?.slice(0, 1) ?? [])

/** The packages that a source or declaration file imports. */
export const packagesIn = (source: string): string[] =>
  [...source.matchAll(/(?:^(?:import|export|}).* from |^import |\bimport\()(['"])(.+?)\1/gm)].flatMap(
    ([, , specifier = '']) => packageOf(specifier),
  )
