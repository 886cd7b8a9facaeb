import type {ExcludedNode} from '../reports/score.js'
import {table} from './table.js'
import {lines, wrap, type View} from './view.js'

/** In the form of the scheduler's events: "2 node(s) were unschedulable, 1 Insufficient cpu". */
export function sumUpExclusions(excluded: readonly Pick<ExcludedNode, 'reason'>[]): string {
  const counts = new Map<string, number>()
  for (const reason of excluded.flatMap(separateReasons)) counts.set(reason, (counts.get(reason) ?? 0) + 1)
  return [...counts]
    .sort(([, a], [, b]) => b - a)
    .map(([reason, count]) => `${count} ${reason}`)
    .join(', ')
}

/** A node that lacks several resources counts under each. */
function separateReasons({reason}: Pick<ExcludedNode, 'reason'>): string[] {
  return /^(Too many pods|Insufficient )/.test(reason) ? reason.split(', ') : [reason]
}

export function renderExclusions(excluded: readonly ExcludedNode[], feasible: number, view: View): string {
  if (excluded.length === 0) return ''
  const summary = `${feasible}/${feasible + excluded.length} nodes are available: ${sumUpExclusions(excluded)}.`
  return lines(
    wrap(summary, view),
    view.wide &&
      table(
        excluded,
        [
          {header: 'EXCLUDED', cell: ({name}) => name},
          {header: 'FILTER', cell: ({filter}) => filter},
          {header: 'REASON', cell: ({reason}) => reason},
        ],
        {...view, top: Infinity},
      ),
  )
}

export function renderRefusal(refusal: string, view: View): string {
  return lines(view.paint.red('Admission would refuse its pod:'), wrap(refusal, view, '  '))
}
