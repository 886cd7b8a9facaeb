import assert from 'node:assert/strict'
import {aNamespace} from '../support/admission.js'
import {aNode, aWorkload, fileOf, runtimeDefault} from '../support/objects.js'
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

  it('fails what the server refuses in a dry run', async () => {
    assert.deepEqual(rulesOf(await check(['--dry-run=server'], 1)), ['admission-refused'])
  })
})
