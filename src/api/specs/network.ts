import { returns, type Field, type Spec } from '../spec.ts'

export interface RelayView {
  /** Without its token. */
  address: string
  connected: boolean
}

const relay = {
  type: 'word',
  argument: true,
  required: true,
  help: 'what mesh-relay printed, or HOST:PORT, ws://HOST:PORT or wss://HOST',
} as const satisfies Field

const state = {
  type: 'word',
  argument: true,
  required: true,
  choices: ['on', 'off'],
  help: 'the setting',
} as const satisfies Field

export const networkSpecs = {
  'net.lan': {
    help: "Listen on the local network, and find the room's peers there",
    example: 'mesh net lan on',
    input: { state },
    output: returns<{ lan: boolean; listening: string[] }>(),
  },
  'net.relay.add': {
    help: 'Reach peers on other networks through a relay; invites carry it from then on',
    example: 'mesh net relay add relay.example.org:4790',
    input: { address: relay },
    errors: ['bad_address', 'relay_refused', 'too_large'],
    output: returns<{ relay: RelayView; fault: string | null }>(),
  },
  'net.relay.remove': {
    help: 'Stop using a relay',
    example: 'mesh net relay remove relay.example.org:4790',
    input: { address: relay },
    errors: ['bad_address'],
    output: returns<{ relays: RelayView[] }>(),
  },
  'net.direct': {
    help: 'With `off`, reach peers through relays only, and tell them no address',
    example: 'mesh net direct off',
    input: { state },
    output: returns<{ direct: boolean }>(),
  },
} as const satisfies Record<string, Spec>
