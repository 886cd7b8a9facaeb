import assert from 'node:assert/strict'
import {aNamespace} from '../support/admission.js'
import {aNode, aReplica, aWorkload, fileOf, runtimeDefault} from '../support/objects.js'
import {report} from '../support/sysched.js'
import {startControlPlane} from './support/control-plane.js'

describe('check on a live cluster', () => {
  let plane
  const manifest = fileOf(aWorkload('web', {namespace: 'strict', securityContext: runtimeDefault}))
  const check = (flags, code) => report(['check', manifest, '--kubeconfig', plane.kubeconfig, ...flags], {code})
  const rulesOf = ({findings}) => findings.map(({rule}) => rule)

  before(async () => {
    plane = await startControlPlane()
    await plane.create([aNode('a'), aNamespace('strict', {'pod-security.kubernetes.io/enforce': 'restricted'})])
  })

  after(() => plane?.stop())

  it('passes any --max-snapshot-age', async () => {
    assert.deepEqual(rulesOf(await check(['--max-snapshot-age', '0', '--strict'], 0)), [])
  })

  it('knows a pod as unchanged after the server has filled in its defaults', async () => {
    const container = {resources: {limits: {cpu: 0.5, memory: '1024Mi'}}, ports: [{containerPort: 80, hostPort: 8080}]}
    const spec = {securityContext: runtimeDefault, nodeSelector: {'kubernetes.io/hostname': 'closed'}, container}
    await plane.create([aNode('closed', {spec: {unschedulable: true}}), aReplica('old', 0, {node: 'closed', ...spec})])
    const flags = ['--kubeconfig', plane.kubeconfig, '--max-added-exs', '0']
    const {workloads} = await report(['check', fileOf(aWorkload('old', spec)), ...flags], {code: 0})
    assert.deepEqual(workloads[0].placements, [{node: 'closed', replicas: 1}])
  })

  it('fails what the server refuses in a dry run', async () => {
    assert.deepEqual(rulesOf(await check(['--dry-run=server'], 1)), ['admission-refused'])
  })
})
