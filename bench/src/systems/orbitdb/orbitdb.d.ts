// The package ships no types. Only what the adapter uses is declared.

declare module '@orbitdb/core' {
  import type { EventEmitter } from 'node:events'

  export interface Storage {
    put(key: string, value: unknown): Promise<void>
    iterator(): AsyncIterable<[string, unknown]>
  }

  export interface Events {
    address: string
    events: EventEmitter
    peers: Set<string>
    add(value: string): Promise<string>
    iterator(options?: { amount: number }): AsyncIterable<{ value: string }>
  }

  interface OpenOptions {
    type: 'events'
    AccessController: unknown
    entryStorage: Storage
    indexStorage: Storage
    referencesCount: number
  }

  export function createOrbitDB(options: { ipfs: unknown; id: string; directory: string }): Promise<{
    open(nameOrAddress: string, options: OpenOptions): Promise<Events>
    stop(): Promise<void>
  }>
  export function IPFSAccessController(options: { write: string[] }): unknown
  export function ComposedStorage(first: Storage, second: Storage): Promise<Storage>
  export function LRUStorage(options: { size: number }): Promise<Storage>
  export function LevelStorage(options: { path: string }): Promise<Storage>
  export function IPFSBlockStorage(options: { ipfs: unknown; pin: boolean }): Promise<Storage>
}
