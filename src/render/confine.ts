import {describeWorkload, type WorkloadRef} from '../kube/owners.js'
import {remember} from '../kube/remember.js'
import type {ConfinedContainer, ConfineReport} from '../reports/confine.js'
import {describeSetAside, describeWeights} from './notes.js'
import {HOW_TO_WRITE, renderSkipped} from './skipped.js'
import {describeStandings} from './standing.js'
import {table, type Column} from './table.js'
import {blocks, lines, wrap, type View} from './view.js'

type Row = ConfinedContainer & {workload: WorkloadRef}

const MOST_CARRIER_LINES = 5

const NOT_ENFORCED = 'These profiles refuse nothing new. Once their log is quiet, run the same command without --audit.'

const COLUMNS: Column<Row>[] = [
  {header: 'WORKLOAD', cell: ({workload}) => describeWorkload(workload)},
  {header: 'CONTAINER', cell: ({name}) => name},
  {header: 'FROM', cell: ({from}) => from, show: 'spare'},
  {header: 'TO', cell: ({to}) => to},
]

export function renderConfine(report: ConfineReport, view: View, isWritten: boolean): string {
  const {workloads, skipped, notes} = report
  const rows = workloads.flatMap((workload) => workload.containers.map((one) => ({workload, ...one})))
  const sentences = (texts: string[]) => lines(...texts.map((text) => wrap(text, view)))
  return blocks(
    sentences([...describeStandings(report.before, report.after), ...describeCarriers(report, view)]),
    rows.length > 0 ? table(rows, COLUMNS, view) : 'Nothing to change.',
    lines(
      ...describeCuts(rows, report.audit)
        .slice(0, view.top)
        .map((text) => wrap(text, view, '  ', '')),
    ),
    renderSkipped(skipped, view),
    sentences(report.audit && rows.length > 0 ? [NOT_ENFORCED, ...notes] : notes),
    view.paint.dim(sentences([...describeWeights(report.weights), ...describeSetAside(report.setAside)])),
    rows.length > 0 && sentences(isWritten ? describeRollout(report) : [HOW_TO_WRITE]),
  )
}

function describeCarriers({carriers}: ConfineReport, {wide}: View): string[] {
  const ordered = carriers.toSorted((a, b) => b.before - b.after - (a.before - a.after))
  const shown = wide ? ordered : ordered.slice(0, MOST_CARRIER_LINES)
  const rest = ordered.length - shown.length
  return [
    ...shown.map(({id, before, after}) => `Pods that can reach ${id}: ${before} -> ${after}.`),
    ...(rest > 0 ? [`... and ${rest} more. -o wide shows all.`] : []),
  ]
}

/** Containers that start from different filters can end with one profile. */
function describeCuts(rows: Row[], audit: boolean): string[] {
  const byProfile = new Map<string, Set<string>>()
  for (const {to, cut} of rows) for (const one of cut) remember(byProfile, to, () => new Set()).add(one)
  return [...byProfile].map(
    ([profile, cuts]) => `${profile} ${audit ? 'logs what it would cut' : 'cuts'}: ${[...cuts].join('; ')}.`,
  )
}

function describeRollout({profiles, profileFormat}: ConfineReport): string[] {
  if (profiles.length === 0 || profileFormat === 'spo') return []
  return ['A pod starts only on a node that has its profile file, so put the files there first.']
}
