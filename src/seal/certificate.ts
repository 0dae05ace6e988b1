import * as z from 'zod/mini'
import { MAX_SEAL_ENTRIES, MAX_VOTERS } from '../limits.ts'
import { decodeCbor, encodeCbor } from '../log/cbor.ts'
import { isSignedBy, SIGNATURE_BYTES, type Scope, type Signer } from '../log/crypto.ts'
import { bytes, bytesOf, count, listOf, type PublicKey } from '../log/ids.ts'
import { decodeSeal, type Seal } from './seal.ts'

/** A counter and the place of its owner among the voters, as one number that compares in that order. */
export type Ballot = number
const PLACES = MAX_VOTERS + 1

export const ballotAfter = (seen: Ballot, place: number): Ballot =>
  (Math.floor(seen / PLACES) + 1) * PLACES + place
export const placeOf = (ballot: Ballot) => ballot % PLACES

export const isMajority = (some: number, voters: number) => some * 2 > voters

/** A voter's place among the voters, and its signature. */
export type Vote = [place: number, signature: Uint8Array]

/** A majority's votes for one seal in one ballot. */
export interface Certificate {
  readonly seal: Seal
  readonly ballot: Ballot
  readonly votes: readonly Vote[]
}

export const signature = bytesOf(SIGNATURE_BYTES)

const statement = (ballot: Ballot, seal: Seal) => Buffer.from(`${ballot}/${seal.hash}`)

export const signVote = (voter: Signer, scope: Scope, ballot: Ballot, seal: Seal) =>
  voter.sign(scope, statement(ballot, seal))

export const isVoteOf = (voter: PublicKey, scope: Scope, ballot: Ballot, seal: Seal, vote: Uint8Array) =>
  isSignedBy(voter, scope, statement(ballot, seal), vote)

export function isCertifiedBy(voters: readonly PublicKey[], scope: Scope, certificate: Certificate): boolean {
  const { seal, ballot, votes } = certificate
  const places = new Set(votes.map(([place]) => place))
  return (
    isMajority(places.size, voters.length) &&
    votes.every(
      ([place, vote]) => voters[place] !== undefined && isVoteOf(voters[place], scope, ballot, seal, vote),
    )
  )
}

/** For a certificate from a chain that is not ours, whose places may refer to other voters. */
export function isSignedByMajorityOf(
  voters: readonly PublicKey[],
  scope: Scope,
  certificate: Certificate,
): boolean {
  const { seal, ballot, votes } = certificate
  const signers = voters.filter((voter) =>
    votes.some(([, vote]) => isVoteOf(voter, scope, ballot, seal, vote)),
  )
  return isMajority(signers.length, voters.length)
}

/** A certificate with its seal's entries in order: the unit in which history is stored and sent. */
export interface Block extends Certificate {
  readonly entries: readonly Uint8Array[]
}

export const block = z.tuple([
  bytes,
  count,
  listOf(z.tuple([count, signature]), MAX_VOTERS),
  // An empty one would cost the sender a byte, and the reader a hundred.
  listOf(bytes.check(z.minLength(SIGNATURE_BYTES)), MAX_SEAL_ENTRIES),
])

export const encodeBlock = ({ seal, ballot, votes }: Certificate, entries: readonly Uint8Array[] = []) =>
  encodeCbor([seal.bytes, ballot, votes, entries])

export function decodeBlock(encoded: Uint8Array): Block | undefined {
  const decoded = decodeCbor(encoded, block)
  const seal = decoded && decodeSeal(decoded[0])
  return seal && { seal, ballot: decoded[1], votes: decoded[2], entries: decoded[3] }
}
