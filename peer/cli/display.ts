import { isUtf8 } from 'node:buffer'
import { specOf, type Item, type Operation, type Output } from '../../src/api/operations.ts'
import type { TransferReport } from '../../src/api/results.ts'
import type { Failure } from '../../src/errors.ts'
import { inBytes } from '../wording.ts'
import { fileRenderers, transferLines } from './render/files.ts'
import { inviteRenderers } from './render/invites.ts'
import { planRenderers } from './render/plans.ts'
import type { Renderers } from './render/renderer.ts'
import { networkRenderers } from './render/network.ts'
import { pageRenderers } from './render/page.ts'
import { setupRenderers } from './render/setup.ts'
import { talkRenderers } from './render/talk.ts'
import { entryLine, taskRenderers } from './render/tasks.ts'
import { counted, jsonLine, print, printLines, safe } from './terminal.ts'

export type Shown = Exclude<Operation, 'batch'>

const renderers: Renderers<Shown> = {
  ...taskRenderers,
  ...fileRenderers,
  ...planRenderers,
  ...talkRenderers,
  ...pageRenderers,
  'jobs.claim': () => [],
  'jobs.hold': () => [],
  'leases.tend': () => [],
  ...setupRenderers,
  ...networkRenderers,
  ...inviteRenderers,
}

/** Shows what one call streams, and then its result, as JSON or for people. */
export class Display {
  private readonly content: Buffer[] = []
  private readonly decoder = new TextDecoder()
  private isProgressShown = false

  constructor(private readonly isJson: boolean) {}

  async items(items: readonly Item<Operation>[]): Promise<void> {
    let text = ''
    for (const item of items) {
      if ('base64' in item) await this.piece(Buffer.from(item.base64, 'base64'))
      else if ('held' in item) this.progress(`Catching up: ${item.held} of ${item.total} entries`)
      else if ('bytes' in item) this.progress(`${counted(item.files, 'file')}, ${inBytes(item.bytes)}`)
      else if (this.isJson) text += jsonLine(item)
      else text += `${'cursor' in item ? entryLine(item) : transferLines(item).join('\n')}\n`
    }
    if (text !== '') this.progress('')
    await print(text)
  }

  /** Gives the first failure of a command that went on past it. */
  async result<O extends Shown>(operation: O, output: Output<O>): Promise<Failure | undefined> {
    this.progress('')
    const error = (output as Partial<TransferReport>).failed?.[0]?.error
    if (specOf(operation).streams) return error
    const content = operation === 'fs.cat' ? Buffer.concat(this.content) : undefined
    const body =
      content && (isUtf8(content) ? { content: content.toString() } : { base64: content.toString('base64') })
    await (this.isJson
      ? print(jsonLine({ ok: !error, error, ...output, ...body }))
      : printLines(renderers[operation](output)))
    return error
  }

  /** Exact bytes for a file or a pipe, but nothing that a terminal would act on. */
  private async piece(bytes: Buffer): Promise<void> {
    if (this.isJson) this.content.push(bytes)
    else if (!process.stdout.isTTY) await print(bytes)
    else
      await print(
        this.decoder
          .decode(bytes, { stream: true })
          .replaceAll('\r\n', '\n')
          .replace(/[^\n\t]+/g, safe),
      )
  }

  private progress(line: string): void {
    if (process.stderr.isTTY && (line !== '' || this.isProgressShown)) process.stderr.write(`${line}\x1b[K\r`)
    this.isProgressShown = line !== ''
  }
}
