import { useEffect, useState } from 'preact/hooks'
import { inWords } from '../../../../src/duration.ts'
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../../../src/limits.ts'
import { Icon } from './icon.tsx'

const SOON_MS = 2 * MINUTE_MS
const EXACTLY = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' })

/** Leases end by the room's clock, which the browser's may be far from. */
let aheadMs = 0
export const setRoomClock = (nowMs: number) => void (aheadMs = nowMs - Date.now())

function useNowMs(everyMs: number): number {
  const [, setTicks] = useState(0)
  useEffect(() => {
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), everyMs)
    return () => clearInterval(timer)
  }, [everyMs])
  return Date.now() + aheadMs
}

export function When({ time }: { time: string }) {
  const timeMs = Date.parse(time)
  const agoMs = useNowMs(MINUTE_MS / 4) - timeMs
  const span = Math.abs(agoMs) < 2 * MINUTE_MS ? 'a minute' : inWords(Math.abs(agoMs))
  return (
    <time dateTime={time} title={EXACTLY.format(timeMs)}>
      {Math.abs(agoMs) < MINUTE_MS ? 'just now' : agoMs > 0 ? `${span} ago` : `in ${span}`}
    </time>
  )
}

function onClock(leftMs: number): string {
  if (leftMs >= 2 * DAY_MS) return inWords(leftMs)
  const [hours, minutes, seconds] = [leftMs / HOUR_MS, (leftMs / MINUTE_MS) % 60, (leftMs / SECOND_MS) % 60]
  const two = (figure: number) => String(Math.floor(figure)).padStart(2, '0')
  return `${hours >= 1 ? `${Math.floor(hours)}:${two(minutes)}` : Math.floor(minutes)}:${two(seconds)}`
}

export function Countdown({ ends }: { ends: string }) {
  const leftMs = Math.max(0, Date.parse(ends) - useNowMs(SECOND_MS))
  return (
    <span
      role="timer"
      class={leftMs < SOON_MS ? 'countdown soon' : 'countdown'}
      title={`The lease ends ${EXACTLY.format(Date.parse(ends))}`}
    >
      <Icon name="clock" />
      {onClock(leftMs)}
    </span>
  )
}
