import { useMemo, useRef } from 'preact/hooks'
import type { Slots } from '../../../../src/plan/availability.ts'
import { showClock, showDay } from '../../../../src/plan/show-time.ts'
import { arrowsAmong } from '../parts/controls.tsx'

interface Props {
  readonly slots: Slots
  readonly free: readonly boolean[]
  readonly tick: (candidates: readonly number[], isFree: boolean) => void
}

function daysOf({ startsMs, zone }: Slots) {
  const days = new Map<string, { at: number; clock: string }[]>()
  startsMs.forEach((startMs, at) => {
    const [day, time] = [showDay(startMs, zone), { at, clock: showClock(startMs, zone) }]
    if (!days.get(day)?.push(time)) days.set(day, [time])
  })
  return [...days]
}

/** A row of starting times for each day. A mouse paints by dragging; a finger must be left to scroll. */
export function Grid({ slots, free, tick }: Props) {
  const days = useMemo(() => daysOf(slots), [slots])
  const painting = useRef<boolean>(undefined)
  const paint = (at: number, isFree: boolean) => tick([at], (painting.current = isFree))
  return (
    <div class="grid" onKeyDown={arrowsAmong('.day', 'button', true)}>
      {days.map(([day, times]) => {
        const candidates = times.map(({ at }) => at)
        const isAllFree = candidates.every((at) => free[at])
        return (
          <div key={day} class="day" role="group" aria-label={day}>
            <button
              type="button"
              class="quiet"
              title={isAllFree ? 'Busy all day' : 'Free all day'}
              onClick={() => tick(candidates, !isAllFree)}
            >
              {day}
            </button>
            <div class="times">
              {times.map(({ at, clock }, place) => (
                <button
                  key={at}
                  type="button"
                  role="checkbox"
                  aria-checked={free[at]}
                  tabIndex={place === 0 ? 0 : -1}
                  onPointerDown={({ pointerType, button }) =>
                    pointerType === 'mouse' && button === 0
                      ? paint(at, !free[at])
                      : (painting.current = undefined)
                  }
                  onPointerEnter={({ buttons }) =>
                    buttons === 1 && painting.current !== undefined
                      ? paint(at, painting.current)
                      : (painting.current = undefined)
                  }
                  onClick={({ detail }) =>
                    (detail === 0 || painting.current === undefined) && tick([at], !free[at])
                  }
                >
                  {clock}
                </button>
              ))}
            </div>
          </div>
        )
      })}
    </div>
  )
}
