// Neither package ships types. Only what the adapter uses is declared.

declare module 'corestore' {
  export default class Corestore {
    constructor(directory: string)
    close(): Promise<void>
  }
}

declare module 'autobase' {
  import type Corestore from 'corestore'
  import { EventEmitter } from 'node:events'
  import type { Duplex } from 'node:stream'

  export interface View extends EventEmitter {
    length: number
    signedLength: number
    contiguousLength: number
    append(blocks: Buffer[]): Promise<unknown>
    get(index: number, options: { wait: boolean }): Promise<Buffer | null>
    download(range: { start: number; end: number }): { done(): Promise<unknown> }
  }

  export interface Host {
    addWriter(key: Buffer, options: { indexer: boolean }): Promise<void>
  }

  export interface Tuning {
    ackInterval?: number
    ackThreshold?: number
    bigBatches?: boolean
  }

  interface Handlers {
    open(store: { get(name: string): View }): View
    apply(nodes: { value: Buffer }[], view: View, host: Host): Promise<void>
  }

  export default class Autobase extends EventEmitter {
    constructor(store: Corestore, key: string | null, options: Handlers & Tuning)
    key: Buffer
    local: { key: Buffer }
    linearizer: { indexers: unknown[] } | null
    view: View
    writable: boolean
    isIndexer: boolean
    closing: Promise<void> | null
    ready(): Promise<void>
    append(value: Buffer | Buffer[] | null): Promise<unknown>
    replicate(isInitiator: boolean): Duplex
    close(): Promise<void>
  }
}
