import assert from 'node:assert/strict'
import {aNode, aPod, aProfile, fileOf, localhost, runtimeDefault} from '../../support/objects.js'
import {nodesOfFile, scoreFile} from '../../support/services.js'
import {resolve, rule} from './resolve.js'

const measure = {model: 'plugin'}
const onPath = (name) => localhost(`operator/default/${name}.json`)
const profileOf = (name, names, more) => aProfile(name, names.map(String), {namespace: 'default', ...more})
const podOf = (name, node) => aPod(name, {node, securityContext: onPath(name)})

async function ranking(pod, objects) {
  const {workloads} = await scoreFile(fileOf(pod), fileOf(aNode('a'), aNode('b'), objects), {measure})
  return workloads[0].nodes.map(({name, exs, score}) => [name, exs, score])
}

describe('the plugin model', () => {
  const proposal = [profileOf('p1', [1, 2, 3, 5]), profileOf('p2', [4, 7, 8]), profileOf('p3', [1, 3, 5, 9])]

  it("gives P2 of the design proposal's example the costs 7 and 0", async () => {
    assert.deepEqual(await ranking(podOf('p2'), [...proposal, podOf('p1', 'a')]), [
      ['b', 0, 100],
      ['a', 7, 0],
    ])
  })

  it("ends that example with a cluster's ExS of 2", async () => {
    const placed = [...proposal, podOf('p1', 'a'), podOf('p2', 'b')]
    const [[best]] = await ranking(podOf('p3'), placed)
    const {exs} = await nodesOfFile(fileOf(aNode('a'), aNode('b'), placed, podOf('p3', best)), {measure})
    assert.deepEqual([best, exs], ['a', 2])
  })

  it('scores the costs 100 and 200 as 50 and 0', async () => {
    const upTo = (last) => [...Array(last + 1).keys()]
    const profiles = [profileOf('new', [0]), profileOf('x', upTo(100)), profileOf('y', upTo(200))]
    assert.deepEqual(await ranking(podOf('new'), [...profiles, podOf('x', 'a'), podOf('y', 'b')]), [
      ['a', 100, 50],
      ['b', 200, 0],
    ])
  })

  it('scores a pod without syscalls 100 everywhere, while its ExS follows the formula', async () => {
    assert.deepEqual(await ranking(aPod('bare'), [...proposal, podOf('p1', 'a')]), [
      ['a', 4, 100],
      ['b', 0, 100],
    ])
  })

  it('counts node agents', async () => {
    const agent = aPod('agent', {node: 'a', owner: 'DaemonSet/agent', securityContext: onPath('p1')})
    assert.deepEqual((await ranking(podOf('p2'), [...proposal, agent]))[1], ['a', 7, 0])
  })

  const objects = [
    profileOf('one', ['read']),
    profileOf('two', ['typo']),
    profileOf('all-syscalls', ['fallback']),
    profileOf('mixed', [], {
      defaultAction: 'SCMP_ACT_ALLOW',
      baseProfileName: 'one',
      disabled: true,
      syscalls: [rule('KILL', ['a']), rule('ALLOW', ['a']), rule('LOG', ['b']), rule('TRACE', ['c'])],
    }),
    aProfile('global', ['write']),
  ]
  const one = {securityContext: onPath('one')}
  const annotation = {'container.seccomp.security.alpha.kubernetes.io/app': 'localhost/operator/default/two.json'}
  const cases = [
    [
      "unites the pod's and a container's raw names",
      {...one, container: {securityContext: onPath('two')}},
      ['read', 'typo'],
    ],
    ['reads the old annotations', {...one, annotations: annotation}, ['read', 'typo']],
    ['reads only the ALLOW and LOG rules of the profile itself', {securityContext: onPath('mixed')}, ['a', 'b']],
    ['ignores init containers', {...one, initContainers: [{name: 'i', securityContext: onPath('two')}]}, ['read']],
    ['ignores privileged', {...one, container: {securityContext: {privileged: true}}}, ['read']],
    ['takes any folder and extension', {securityContext: localhost('x/default/one.yaml')}, ['read']],
    ['ignores the folder for a cluster-scoped profile', {profile: 'global'}, ['write']],
    ['falls back for no profile', {}, ['fallback']],
    ['falls back for RuntimeDefault', {securityContext: runtimeDefault}, ['fallback']],
    ['falls back to --default-profile', {}, ['read'], {defaultProfile: 'default/one'}],
    ['warns of a missing fallback', {}, [], {defaultProfile: 'x/y'}, ['MissingDefaultProfile']],
    [
      'adds nothing for an unresolved profile',
      {...one, container: {securityContext: onPath('gone')}},
      ['read'],
      {},
      ['UnresolvedProfile'],
    ],
  ]
  for (const [name, pod, want, options, warnings = []] of cases) {
    it(name, () => {
      const {names, codes} = resolve(pod, {objects, ...measure, ...options})
      assert.deepEqual([names, codes], [want, warnings])
    })
  }
})
