import type { ComponentChildren } from 'preact'

/** Controls, and the marks that turn text around. Those that only lean a direction are part of ordinary writing. */
// oxlint-disable-next-line no-control-regex
const UNSEEN = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g
const HUES = 8

export const visible = (text: string) =>
  text
    .replaceAll('\r\n', '\n')
    .replace(UNSEEN, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`)

/** Anyone's text within a line, which it cannot reorder. */
export const Words = ({ text }: { text: string }) => <bdi>{visible(text)}</bdi>

/** Anyone's text with its lines kept. */
export const Prose = ({ text }: { text?: string | null }) =>
  text ? (
    <p class="prose" dir="auto">
      {visible(text.trimEnd())}
    </p>
  ) : null

export const Command = ({ children }: { children: ComponentChildren }) => (
  <code class="command">{children}</code>
)

/** A name has the same colour for everyone. */
export const hueOf = (name: string) =>
  `hue-${Array.from(name).reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 1009, 7) % HUES}`

export const Avatar = ({ name }: { name: string }) => (
  <span class={`avatar ${hueOf(name)}`} aria-hidden="true" data-letter={Array.from(name)[0]} />
)

export const Person = ({ name }: { name: string }) => (
  <span class="person">
    <Avatar name={name} />
    <Words text={name} />
  </span>
)

export type Tone = 'plain' | 'good' | 'warn' | 'bad' | 'accent'

export const Badge = ({ tone = 'plain', children }: { tone?: Tone; children: ComponentChildren }) => (
  <span class={`badge ${tone}`}>{children}</span>
)

export const Provisional = ({ settled }: { settled: boolean }) =>
  settled ? null : (
    <span class="badge provisional" title="No majority has settled this yet, so it may still change">
      provisional
    </span>
  )

/** The classes of a box whose content may be provisional. */
export const boxFor = (kind: string, settled: boolean) => (settled ? kind : `${kind} unsettled`)

/** Labelled values, leaving out those that are absent. */
export const Facts = ({ pairs }: { pairs: [string, ComponentChildren][] }) => (
  <dl class="facts">
    {pairs.flatMap(([label, value]) =>
      value
        ? [
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>,
          ]
        : [],
    )}
  </dl>
)
