// A real API server with 30,000 pods, against kubectl.
import {join} from 'node:path'
import {startControlPlane} from '../../cluster/support/control-plane.js'
import {binary} from '../../cluster/support/processes.js'
import {spoCrds} from '../../cluster/support/spo.js'
import {clusterObjects} from './cluster.js'
import {inTurn, ratio, sysched} from './measure.js'

export async function live({folder, manifestsOf}, rounds) {
  const plane = await startControlPlane()
  try {
    await plane.create([...spoCrds('v1'), ...clusterObjects(30_000)])
    const connection = ['--kubeconfig', plane.kubeconfig]
    const kubectl = (...args) => [
      binary('kubectl'),
      ...connection,
      '--cache-dir',
      join(folder, 'kubectl'),
      'get',
      ...args,
    ]
    const [ours, raw] = await inTurn(rounds + 2, [
      sysched('score', manifestsOf(1), ...connection),
      kubectl('--raw', '/api/v1/pods'),
    ])
    // Once, as it takes more than a minute.
    const [json] = await inTurn(1, [kubectl('pods', '-A', '-o', 'json')])
    ratio('Live, 30000 pods: time, kubectl -o json / score', json.seconds, ours.seconds, 's', {least: 8})
    ratio('Live, 30000 pods: memory, kubectl -o json / score', json.megabytes, ours.megabytes, 'MB', {least: 15})
    ratio('Live, 30000 pods: time, score / kubectl --raw', ours.seconds, raw.seconds, 's', {most: 1.5})
  } finally {
    await plane.stop()
  }
}
