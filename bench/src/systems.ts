import { readdirSync } from 'node:fs'
import { basename, extname } from 'node:path'
import type { System } from './adapter.ts'

/** The system under test. Every other one is a rival. */
export const SUBJECT = 'meshlog'

const folder = new URL('./systems/', import.meta.url)
const extension = extname(import.meta.url)

/** Each file directly inside `systems/` is one system, so there is no list to keep up. */
export function systemNames(): string[] {
  return readdirSync(folder)
    .filter((file) => extname(file) === extension)
    .map((file) => basename(file, extension))
    .sort()
}

/** Loads one system alone, so that a peer pays for no other's code. */
export async function loadSystem(name: string): Promise<System> {
  const loaded = (await import(new URL(name + extension, folder).href)) as { system: System }
  return loaded.system
}
