import {textAt} from '../kube/raw.js'
import {plural} from '../render/words.js'
import type {AppliedObject, ApplyReport, Failure} from '../reports/apply.js'
import type {AffinityMode} from '../workloads/planned-affinity.js'
import {advise} from './apply/advice.js'
import {checkPlacements} from './apply/gate.js'
import {awaitLandings} from './apply/landings.js'
import {excusing, objectionTo, shortAlready} from './apply/objections.js'
import type {Goal} from './apply/progress.js'
import {guessAction, type Sender} from './apply/send.js'
import {findTargets, nameOf} from './apply/targets.js'
import {rehearse, warnOfDeferred, writeAll, type Write} from './apply/write.js'
import {openGate, type Gate} from './check.js'
import type {Feedback} from './feedback.js'
import type {ClusterOptions, LiveSource} from './open-cluster.js'
import {openInputs, type Inputs} from './open-inputs.js'
import type {Connection} from './sources/live.js'

export interface ApplyOptions {
  manifests: string[]
  namespace?: string
  /** The plan must be made on the cluster that is written to. */
  cluster: ClusterOptions & {source: LiveSource}
  minNodes: number
  affinity: AffinityMode
  replan: boolean
  policies?: readonly string[]
  dryRun: ApplyReport['dryRun']
  forceConflicts: boolean
  /** Undefined to end after the last write. */
  wait?: {goal: Goal; timeoutMs: number}
  /** Called just before the first write. Until then, the process may simply be ended. */
  catchInterrupts(): AbortSignal
}

type LiveInputs = Inputs & {connection: Connection}

/** Once there is a plan, a failure is part of the report, which then tells what was written. */
export async function apply(options: ApplyOptions, feedback: Feedback): Promise<ApplyReport> {
  const {manifests, namespace, cluster, policies} = options
  const gate = policies?.length ? await openGate({policies}, feedback.warnings.add) : undefined
  const inputs = (await openInputs({manifests, namespace, cluster, unplanned: true}, feedback)) as LiveInputs
  try {
    return await applyInputs(inputs, gate, options, feedback)
  } finally {
    inputs.connection.client.close()
  }
}

async function applyInputs(inputs: LiveInputs, gate: Gate | undefined, options: ApplyOptions, feedback: Feedback) {
  const {cluster, connection} = inputs
  const {dryRun, forceConflicts, wait} = options
  const sender = {client: connection.client, forceConflicts, warn: feedback.warnings.add}
  const targets = await findTargets(inputs, connection, sender.warn)
  const byManifest = new Map(targets.map((target) => [target.manifest, target]))
  const advice = await advise(
    inputs,
    byManifest,
    {...options, sender: dryRun === 'client' ? undefined : sender},
    feedback,
  )
  const checked = gate && (await checkPlacements(inputs, gate, advice.workloads, feedback))
  const writes = targets.map((target): Write => ({
    target,
    object: advice.objects.get(target.manifest)!,
    outcome: {action: 'skipped'},
  }))
  const short = await shortAlready(advice.workloads, writes, sender, dryRun)
  const findings = excusing(short, checked?.findings ?? [])
  const report = ({failure, resulted}: Pick<ApplyReport, 'failure' | 'resulted'>): ApplyReport => ({
    succeeded: !failure,
    failure,
    dryRun,
    model: cluster.measure.options.model,
    objects: writes.map(appliedObject),
    workloads: advice.workloads.map(({summary}) => summary),
    findings,
    suppressed: checked?.suppressed ?? [],
    before: advice.before,
    planned: advice.planned,
    resulted,
    setAside: advice.setAside,
    warnings: feedback.warnings.list(),
  })

  const objection = objectionTo(advice.workloads, short, findings)
  if (objection) return report({failure: objection})
  if (dryRun !== 'none') return report({failure: await pretend(writes, dryRun, sender)})
  const rehearsal = await rehearse(writes, sender)
  if (rehearsal.failure) return report(rehearsal)

  const signal = options.catchInterrupts()
  const failure = await writeAll(writes, rehearsal.deferred, sender, signal)
  if (failure || !wait || advice.workloads.length === 0) return report({failure})
  feedback.notice(`Applied ${plural(writes.length, 'object')}. Waiting for the pods to be ${wait.goal}.`)
  return report(await awaitLandings(inputs, advice.workloads, writes, {...wait, signal}, feedback))
}

/** Gives each write the outcome that it would have. */
async function pretend(writes: Write[], dryRun: 'client' | 'server', sender: Sender): Promise<Failure | undefined> {
  const rehearsal = dryRun === 'server' ? await rehearse(writes, sender) : undefined
  if (rehearsal?.failure) return rehearsal.failure
  if (rehearsal) warnOfDeferred(rehearsal, sender)
  for (const write of writes) {
    write.outcome = {action: rehearsal?.outcomes.get(write)?.action ?? guessAction(write.target, write.object)}
  }
  return undefined
}

function appliedObject({target, outcome: {action, stored, error}}: Write): AppliedObject {
  const {resource, namespace, manifest} = target
  const name = textAt(stored, ['metadata', 'name']) ?? nameOf(target)
  return {apiVersion: String(manifest.value.apiVersion), kind: resource.kind, namespace, name, action, error}
}
