import { onTestFinished } from 'vitest'
import { startRelay, type Relay, type RelayOptions } from '../../relay/relay.ts'
import { relayAddressOf } from '../../src/net/relay-address.ts'
import { scratch } from '../peer/stage.ts'

/** A relay in the test's own process, on loopback. It keeps its port and folder through restarts. */
export class TestRelay {
  address = ''
  port = 0
  readonly data = scratch()
  private running?: Relay

  private constructor(private readonly options: Partial<RelayOptions>) {
    onTestFinished(() => this.stop())
  }

  static async start(options: Partial<RelayOptions> = {}): Promise<TestRelay> {
    const relay = new TestRelay(options)
    await relay.restart()
    return relay
  }

  async restart(changes: Partial<RelayOptions> = {}): Promise<void> {
    await this.stop()
    const listen = [`127.0.0.1:${this.port}`]
    this.running = await startRelay({ listen, data: this.data, ...this.options, ...changes })
    this.address = this.running.addresses.join()
    this.port = relayAddressOf(this.address).port
  }

  async health(): Promise<unknown> {
    return (await fetch(`http://127.0.0.1:${this.port}/health`)).json()
  }

  async stop(): Promise<void> {
    await this.running?.close()
    this.running = undefined
  }
}
