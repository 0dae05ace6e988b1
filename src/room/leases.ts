import * as z from 'zod/mini'
import { MAX_LEASE_MS } from '../limits.ts'
import type { Moment } from './rule.ts'

/** What claims and locks have in common. */
export const leaseMs = z.int().check(z.minimum(1), z.maximum(MAX_LEASE_MS))

/** Leaves room for a trillion entries in an epoch, and keeps a fence a safe integer. */
const FENCES_PER_EPOCH = 2 ** 40
export const fenceAt = ({ epoch, position }: Moment) => epoch * FENCES_PER_EPOCH + position
