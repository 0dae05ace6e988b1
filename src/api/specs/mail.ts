/**
 * 'posted': the mailbox has all that this peer could give the members out of reach. 'full': the rest does not fit.
 * 'closed': the relay is out of reach.
 */
export type MailState = 'posted' | 'posting' | 'full' | 'closed'

export interface MailView {
  relay: string
  state: MailState
}
