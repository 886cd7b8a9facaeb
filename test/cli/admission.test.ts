import assert from 'node:assert/strict'
import {aBinding, aBindingNamespace} from '../support/admission.js'
import {aNode, aPod, aProfile, fileOf} from '../support/objects.js'
import {report, sysched} from '../support/sysched.js'

describe('score with admission', () => {
  const profile = aProfile('tight', ['read', 'write'], {namespace: 'default'})
  const snapshot = fileOf(aNode('a'), aBindingNamespace('default'), profile)
  const bound = ['score', fileOf(aPod('web'), aBinding('tight', 'app:1')), '--snapshot', snapshot]

  for (const model of ['effective', 'plugin']) {
    it(`counts a bound profile in the ${model} model`, async () => {
      const [{nodes, containers}] = (await report([...bound, '--model', model])).workloads
      assert.deepEqual([containers[0].seccomp, nodes[0].podSyscalls], ['Localhost', 2])
    })
  }

  it('lists the steps under --node', async () => {
    const {stdout} = await sysched([...bound, '--node', 'a', '--dry-run=client'])
    assert.match(stdout, /Admission\n {2}Defaults: [^]*ProfileBinding: [^]*operator\/default\/tight\.json/)
  })

  it('exits 1 for a refused pod, with the reason and no nodes', async () => {
    const args = ['score', fileOf(aPod('web', {runtimeClassName: 'gone'})), '--demo']
    const [{nodes, admission}] = (await report(args, {code: 1})).workloads
    assert.deepEqual([nodes, admission.refusal], [[], 'RuntimeClass "gone" does not exist'])
    assert.match((await sysched(args)).stdout, /Admission would refuse its pod:\n {2}RuntimeClass "gone"/)
  })

  it('takes --dry-run=server without a live cluster as bad usage', async () => {
    const {code, stderr} = await sysched([...bound, '--dry-run=server'])
    assert.equal(code, 2)
    assert.match(stderr, /needs a live cluster/)
  })
})
