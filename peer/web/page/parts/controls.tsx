import type { ComponentChildren } from 'preact'
import { useId, useLayoutEffect, useRef } from 'preact/hooks'
import { useAction, type Session } from '../live.ts'
import { Icon } from './icon.tsx'
import { Problem } from './notices.tsx'

/** What a form holds, by name; the button that sent it counts too. An empty field is `undefined`. */
export type Typed = Record<string, string | undefined>

interface FormProps {
  readonly send: (typed: Typed, session: Session) => Promise<unknown>
  readonly class?: string
  readonly children: ComponentChildren
}

/** Sends once at a time, shows a refusal in place, and keeps what was typed until it has gone through. */
export function Form({ send, class: kind = 'stack', children }: FormProps) {
  const { run, isBusy, error } = useAction()
  return (
    <form
      class={kind}
      aria-busy={isBusy}
      onSubmit={(event) => {
        event.preventDefault()
        const form = event.currentTarget
        const fields = [...new FormData(form, event.submitter)].filter(([, value]) => value !== '')
        run((session) => send(Object.fromEntries(fields) as Typed, session).then(() => form.reset()))
      }}
      // The second click of two may land on the form that has moved up into this one's place.
      onClick={(event) =>
        event.detail > 1 && event.target instanceof HTMLButtonElement && event.preventDefault()
      }
      onKeyDown={(event) => {
        const [only, another] = event.currentTarget.querySelectorAll('button:not([type=button])')
        if (event.key === 'Enter' && (event.ctrlKey || event.metaKey) && !another)
          event.currentTarget.requestSubmit(only as HTMLElement)
      }}
    >
      {children}
      <Problem error={error} />
    </form>
  )
}

export const Field = (props: { label: string; hint?: string; children: ComponentChildren }) => (
  <label class="field">
    <span>
      {props.label} {props.hint && <small>{props.hint}</small>}
    </span>
    {props.children}
  </label>
)

interface PanelProps {
  readonly title: ComponentChildren
  readonly onClose: () => void
  readonly children: ComponentChildren
}

/** A modal sheet. The browser keeps the focus in it, and gives that back afterwards. */
export function Panel({ title, onClose, children }: PanelProps) {
  const dialog = useRef<HTMLDialogElement>(null)
  const titleId = useId()
  useLayoutEffect(() => dialog.current?.showModal(), [])
  const close = () => dialog.current?.close()
  return (
    <dialog
      ref={dialog}
      class="panel"
      aria-labelledby={titleId}
      onClose={onClose}
      onMouseDown={({ target }) => target === dialog.current && close()}
    >
      <div>
        <header>
          <h2 id={titleId}>{title}</h2>
          <button type="button" class="quiet square" aria-label="Close" onClick={close}>
            <Icon name="close" />
          </button>
        </header>
        {children}
      </div>
    </dialog>
  )
}

export const Heading = ({ title, children }: { title: ComponentChildren; children?: ComponentChildren }) => (
  <header class="heading">
    <h1>{title}</h1>
    {children}
  </header>
)

const STEPS: Record<string, [groups: number, items: number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
}

/** Lets the arrow keys move among the `item`s of columns, or with `areRows`, of rows. */
export function arrowsAmong(group: string, item: string, areRows = false) {
  return (event: KeyboardEvent) => {
    const [across, down] = STEPS[event.key] ?? []
    if (across === undefined || down === undefined || event.altKey || event.metaKey) return
    const groups = Array.from((event.currentTarget as Element).querySelectorAll(group), (one) => [
      ...one.querySelectorAll<HTMLElement>(item),
    ]).filter((items) => items.length > 0)
    const from = groups.findIndex((items) => items.includes(event.target as HTMLElement))
    const at = groups[from]?.indexOf(event.target as HTMLElement)
    if (at === undefined) return
    event.preventDefault()
    const items = groups[from + (areRows ? down : across)] ?? []
    items[Math.min(at + (areRows ? across : down), items.length - 1)]?.focus()
  }
}

/** Selected at a touch, since a page on plain http may not write to the clipboard. */
export const ToCopy = ({ label, text }: { label: string; text: string }) => (
  <Field label={label}>
    <input readOnly value={text} onFocus={({ currentTarget }) => currentTarget.select()} />
  </Field>
)
