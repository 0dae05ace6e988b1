import { execFileSync, spawn, type ChildProcessWithoutNullStreams } from 'node:child_process'
import { once } from 'node:events'
import { onTestFinished } from 'vitest'

let made = 0

/** A network namespace that goes with the test. Nothing in it is joined to this machine's own network. */
export class Machine {
  readonly namespace = `meshlog-${process.pid}-${made++}`
  private readonly children = new Set<ChildProcessWithoutNullStreams>()

  constructor() {
    if (process.getuid?.() !== 0) throw new Error('These tests make network namespaces, so they need root.')
    execFileSync('ip', ['netns', 'add', this.namespace])
    onTestFinished(async () => {
      await Promise.all([...this.children].map((child) => kill(child, 'SIGKILL')))
      execFileSync('ip', ['netns', 'delete', this.namespace])
    })
    this.ip('link set lo up')
  }

  ip(...commands: string[]): void {
    execFileSync('ip', ['-n', this.namespace, '-batch', '-'], { input: commands.join('\n') })
  }

  run(command: string[], input?: string): string {
    return execFileSync('ip', ['netns', 'exec', this.namespace, ...command], { input, encoding: 'utf8' })
  }

  nft(rules: string): void {
    this.run(['nft', '-f', '-'], `${rules}\n`)
  }

  /** Starts node here. */
  launch(args: string[]): ChildProcessWithoutNullStreams {
    const env = { ...process.env, MESH_MDNS: undefined }
    const child = spawn('ip', ['netns', 'exec', this.namespace, process.execPath, ...args], { env })
    this.children.add(child)
    return child
  }

  /** Every packet to or from another machine, or that one, vanishes, and neither end is told. */
  cutOff(from = '0.0.0.0/0'): void {
    this.nft(`table inet cut {
      chain in { type filter hook prerouting priority 0; iif != lo ip saddr ${from} drop; }
      chain out { type filter hook postrouting priority 0; oif != lo ip daddr ${from} drop; }
    }`)
  }

  reconnect(): void {
    this.nft('delete table inet cut')
  }
}

export async function kill(child: ChildProcessWithoutNullStreams, signal: NodeJS.Signals): Promise<void> {
  if (child.exitCode === null && child.signalCode === null && child.kill(signal)) await once(child, 'exit')
}

/** One network: a bridge, and the /24 that starts with `prefix`. */
export class Switch {
  private readonly box = new Machine()
  private ports = 0

  constructor(readonly prefix: string) {
    this.box.ip('link add bridge0 type bridge mcast_snooping 0', 'link set bridge0 up')
  }

  /** Gives the machine the address that ends in `number`, and no route beyond this network. */
  plug(number: number, machine = new Machine(), face = 'eth0'): Machine {
    const port = `port${this.ports++}`
    this.box.ip(
      `link add ${port} type veth peer name ${face} netns ${machine.namespace}`,
      `link set ${port} master bridge0 up`,
    )
    machine.ip(`address add ${this.prefix}.${number}/24 dev ${face}`, `link set ${face} up`)
    return machine
  }
}

/** An `easy` NAT keeps a socket's outer port whoever it talks to; a `hard` one draws a new one for each. */
export function behindNat(internet: Switch, number: number, kind: 'easy' | 'hard'): Machine {
  const home = new Switch(`10.77.${number}`)
  const router = home.plug(1, internet.plug(number), 'eth1')
  router.run(['sh', '-c', 'echo 1 > /proc/sys/net/ipv4/ip_forward'])
  router.nft(`table ip router {
    chain input { type filter hook input priority 0; iif eth0 drop; }
    chain forward { type filter hook forward priority 0; iif eth0 ct state != established drop; }
    chain outward { type nat hook postrouting priority 100; oif eth0 masquerade ${kind === 'hard' ? 'random' : ''}; }
  }`)
  const machine = home.plug(2)
  machine.ip(`route add default via ${home.prefix}.1`)
  return machine
}
