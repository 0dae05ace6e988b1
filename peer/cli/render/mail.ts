import type { MailState, MailView } from '../../../src/api/specs/mail.ts'
import { green, red } from '../terminal.ts'

const WORDS: Record<MailState, () => string> = {
  posted: () => green('all posted'),
  posting: () => 'being posted',
  full: () => red('mailbox full'),
  closed: () => red('mailbox not open'),
}

export const mailLine = (mail: readonly MailView[]) =>
  mail.map(({ relay, state }) => WORDS[state]() + (mail.length > 1 ? ` at ${relay}` : '')).join(', ')
