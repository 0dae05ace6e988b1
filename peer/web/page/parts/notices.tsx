import type { ComponentChildren } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { MeshError } from '../../../../src/errors.ts'
import { Icon, type IconName } from './icon.tsx'
import { Command, visible, type Tone } from './text.tsx'

const TOAST_MS = 4000

/** Messages are worded to follow a code. Any other first word may be a name, which keeps its case. */
const PLAIN_START = /^(a|an|cannot|everyone|it|its|no|nobody|nothing|only|that|the|there|this|you|your) /

export function sentence(message: string): string {
  const begun = message.replace(PLAIN_START, (word) => word.charAt(0).toUpperCase() + word.slice(1))
  return visible(/[.?!]$/.test(begun) ? begun : `${begun}.`)
}

/** A remedy, with the commands in it set apart. */
export const Hint = ({ text }: { text: string }) => (
  <>
    {visible(text)
      .split(/(`[^`]+`|(?<=: )meshl? [^`]*$)/)
      .map((part, at) => (at % 2 === 0 ? part : <Command>{part.replaceAll('`', '')}</Command>))}
  </>
)

export const Banner = (props: { tone: Tone; title: string; children?: ComponentChildren }) => (
  <div class={`banner ${props.tone}`} role={props.tone === 'bad' ? 'alert' : 'status'}>
    <Icon name={props.tone === 'good' ? 'check' : 'alert'} />
    <p>
      <strong>{props.title}</strong> {props.children}
    </p>
  </div>
)

/** What went wrong, and what to do about it. */
export const Problem = ({ error }: { error?: MeshError }) =>
  error ? (
    <Banner tone="bad" title={sentence(error.message)}>
      <Hint text={error.hint} />
    </Banner>
  ) : null

/** Stands in for what has not loaded, or could not. */
export const Pending = ({ error }: { error?: MeshError }) =>
  error ? <Problem error={error} /> : <p class="pending">Loading…</p>

export const Empty = (props: { icon: IconName; title: string; children?: ComponentChildren }) => (
  <div class="empty">
    <Icon name={props.icon} />
    <h2>{props.title}</h2>
    <p>{props.children}</p>
  </div>
)

let showToast: ((toast: { text: string }) => void) | undefined

/** Says that something was done, where its result leaves the view. */
export const toast = (text: string) => showToast?.({ text })

export function Toasts() {
  const [shown, setShown] = useState<{ text: string }>()
  showToast = setShown
  useEffect(() => {
    const timer = setTimeout(() => setShown(undefined), TOAST_MS)
    return () => clearTimeout(timer)
  }, [shown])
  return (
    <div class="toasts" role="status">
      {shown && <p>{visible(shown.text)}</p>}
    </div>
  )
}
