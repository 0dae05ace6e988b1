import * as z from 'zod/mini'
import { MAX_LISTING_BYTES } from '../limits.ts'
import { decodeCbor, encodeCbor } from '../log/cbor.ts'
import { content } from '../room/file-records.ts'

/** The files of a delivery. The list is itself content, so an entry of any size of delivery stays small. */
export const listing = z.array(z.strictObject({ name: z.string(), content, executable: z.boolean() }))
export type Listing = z.infer<typeof listing>

export const encodeListing = (files: Listing) => encodeCbor(files)
export const decodeListing = (bytes: Uint8Array) => decodeCbor(bytes, listing, MAX_LISTING_BYTES / 8)
