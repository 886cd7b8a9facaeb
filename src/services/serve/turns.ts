import {setImmediate as nextTurn} from 'node:timers/promises'

const TURN_MS = 20

/** Does `step` for each item, and lets other requests in meanwhile. Each stretch without a break runs inside `around`. */
export async function inTurns<T>(
  items: readonly T[],
  step: (item: T) => void,
  around = (stretch: () => void) => stretch(),
): Promise<void> {
  let done = 0
  const stretch = () => {
    const end = performance.now() + TURN_MS
    do step(items[done++]!)
    while (done < items.length && performance.now() < end)
  }
  while (done < items.length) {
    if (done > 0) await nextTurn()
    around(stretch)
  }
}
