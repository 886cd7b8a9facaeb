import assert from 'node:assert/strict'
import {admit} from '../../../src/workloads/admission/admit.js'
import {readPod} from '../../../src/workloads/read-pod.js'
import {aBinding, aBindingNamespace, aLimitRange, aNamespace, aRuntimeClass} from '../../support/admission.js'
import {aCluster, aPod, aProfile, localhost, runtimeDefault} from '../../support/objects.js'

function admitted(options, objects = [], {unread = [], ...fields} = {}) {
  const cluster = aCluster(objects)
  for (const kind of unread) cluster.gaps.set(kind, 'forbidden')
  const pod = {kind: 'Pod', namespace: 'default', name: 'web', ...readPod(aPod('web', options)), ...fields}
  const before = structuredClone(pod)
  const codes = []
  const admission = admit(pod, cluster, ({code}) => codes.push(code))
  assert.deepEqual(pod, before, 'the input must stay as it was')
  return {...admission, spec: admission.pod.spec, codes}
}

const sized = (requests, limits) => ({container: {resources: {requests, limits}}})

describe('admission', () => {
  it('lets a limit stand for a missing request before a LimitRange can, and keeps an explicit 0', () => {
    const range = aLimitRange({defaultRequest: {cpu: '100m', memory: '1Mi', 'ephemeral-storage': '1Gi'}})
    const {spec, steps} = admitted(sized({memory: '0'}, {cpu: '2', memory: '1Gi'}), [range])
    assert.deepEqual(spec.containers[0].resources.requests, {cpu: '2', memory: '0', 'ephemeral-storage': '1Gi'})
    assert.deepEqual([...new Set(steps.map(({name}) => name))], ['Defaults', 'LimitRange'])
  })

  it('derives the defaults that a LimitRange from a manifest lacks', () => {
    const {spec} = admitted({}, [aLimitRange({max: {cpu: '2'}, min: {cpu: '1', memory: '1Mi'}})])
    assert.deepEqual(spec.containers[0].resources, {requests: {cpu: '2', memory: '1Mi'}, limits: {cpu: '2'}})
  })

  it("ignores another namespace's LimitRange", () => {
    assert.equal(admitted({}, [aLimitRange({max: {cpu: '2'}}, 'other')]).spec.containers[0].resources, undefined)
  })

  it('narrows a selector by the label keys that the pod has, once', () => {
    const term = {topologyKey: 'zone', labelSelector: {}, matchLabelKeys: ['a', 'none'], mismatchLabelKeys: ['b']}
    const affinity = {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [term]}}
    const {pod} = admitted({labels: {a: '1', b: '2'}, affinity})
    const again = admit(pod, aCluster([]), () => {})
    assert.deepEqual(again.steps, [])
    assert.deepEqual(
      pod.spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].labelSelector,
      {
        matchExpressions: [
          {key: 'a', operator: 'In', values: ['1']},
          {key: 'b', operator: 'NotIn', values: ['2']},
        ],
      },
    )
  })

  const fast = aRuntimeClass('fast', {scheduling: {nodeSelector: {pool: 'a'}}, overhead: {podFixed: {cpu: '1'}}})
  const refusals = [
    ['a limit over the maximum', sized({}, {cpu: '3'}), aLimitRange({max: {cpu: '2'}}), /max cpu=2.*limit 3/],
    ['a request under the minimum', sized({cpu: '1m'}), aLimitRange({min: {cpu: '1'}}), /min cpu=1.*requests 1m/],
    ['too wide a ratio', sized({cpu: '1'}, {cpu: '3'}), aLimitRange({maxLimitRequestRatio: {cpu: '2'}}), /Ratio/],
    ['a pod without a limit under a maximum', {}, aLimitRange({type: 'Pod', max: {cpu: '2'}}), /pod states no limit/],
    ['a request over a default limit', sized({cpu: '2'}), aLimitRange({default: {cpu: '1'}}), /more than its limit/],
    ['a missing RuntimeClass', {runtimeClassName: 'slow'}, fast, /"slow" does not exist/],
    ["a selector against its class's", {runtimeClassName: 'fast', nodeSelector: {pool: 'b'}}, fast, /pool=b/],
    ["an overhead unlike its class's", {runtimeClassName: 'fast', overhead: {cpu: '2'}}, fast, /overhead/],
  ]
  for (const [name, options, object, want] of refusals) {
    it(`refuses ${name}`, () => assert.match(admitted(options, [object]).refusal, want))
  }

  it('warns and refuses nothing where kinds are unread', () => {
    const {refusal, codes} = admitted({runtimeClassName: 'fast'}, [], {unread: ['RuntimeClass', 'LimitRange']})
    assert.deepEqual([refusal, codes], [undefined, ['UnjudgedLimitRange', 'UnjudgedRuntimeClass']])
  })

  it('is silent about unread kinds that could not change the pod', () => {
    const unread = ['RuntimeClass', 'LimitRange', 'ProfileBinding']
    assert.deepEqual(admitted(sized({cpu: '1', memory: '1Gi'}), [aNamespace('default')], {unread}).codes, [])
  })
})

describe('admission by ProfileBindings', () => {
  const [A, B] = ['operator/a.json', 'operator/b.json']
  const v1 = {version: 'v1'}
  const own = {container: {securityContext: runtimeDefault}}
  const twins = {
    containers: [{name: 'first', image: 'app:1'}],
    initContainers: [{name: 'last', image: 'app:1', securityContext: runtimeDefault}],
  }
  const exact = aBinding('a', 'app:1')
  // `want` is the pod's profile, then the first container's.
  const cases = [
    {name: "sets a container's profile, over the pod's", pod: {profile: 'b'}, bindings: [exact], want: [B, A]},
    {name: 'matches the image exactly', bindings: [aBinding('a', 'app')]},
    {name: "leaves a container's own before 1.0", pod: own, bindings: [exact], want: [undefined, 'RuntimeDefault']},
    {name: 'overwrites it from 1.0', pod: own, bindings: [aBinding('a', 'app:1', v1)], want: [undefined, A]},
    {name: 'lets the last win', bindings: ['a', 'b'].map((one) => aBinding(one, 'app:1', v1)), want: [undefined, B]},
    {name: 'gives the pod the last *', bindings: [aBinding('a', '*'), aBinding('b', '*')], want: [B, undefined]},
    {
      name: "leaves the pod's own profile to *",
      pod: {profile: 'b'},
      bindings: [aBinding('a', '*')],
      want: [B, undefined],
    },
    {name: 'skips * once an image matched', bindings: [exact, aBinding('b', '*')], want: [undefined, A]},
    {name: 'heeds a podSelector', bindings: [aBinding('a', '*', {podSelector: {matchLabels: {a: 'b'}}})]},
    {name: "ignores another namespace's", bindings: [aBinding('a', '*', {namespace: 'other'})]},
    {name: 'counts as lost what an old operator can lose', pod: twins, bindings: [exact], code: 'LostBinding'},
    {name: 'skips a missing profile', bindings: [aBinding('gone', '*')], code: 'UnresolvedBinding'},
    {name: 'needs the label', bindings: [exact, aNamespace('default')], code: 'BindingNotEnabled'},
    {name: 'does not bind a pod twice', bindings: [exact], state: {admitted: true}, code: 'BindingNotRepeated'},
    {name: 'says that bindings are unread', bindings: [], state: {unread: ['ProfileBinding']}, code: 'UnjudgedBinding'},
    {
      name: "does not bind where the namespace's labels are unread",
      bindings: [exact, aNamespace('default')],
      state: {unread: ['Namespace']},
      code: 'UnjudgedBinding',
    },
    {
      name: 'trusts neither profile where either may hold',
      pod: {securityContext: localhost(B)},
      bindings: [exact, aNamespace('default')],
      state: {unread: ['Namespace']},
      want: [B, 'Unconfined'],
      code: 'UnjudgedBinding',
    },
  ]
  for (const {name, pod = {}, bindings, state, want = [undefined, undefined], code} of cases) {
    it(name, () => {
      const objects = [aBindingNamespace('default'), aProfile('a', ['read']), aProfile('b', ['write']), ...bindings]
      const {spec, codes} = admitted(pod, objects, state)
      const profiles = [spec, spec.containers[0]].map(({securityContext}) => securityContext?.seccompProfile)
      assert.deepEqual(
        profiles.map((one) => one?.localhostProfile ?? one?.type),
        want,
      )
      assert.deepEqual(codes, code ? [code] : [])
    })
  }
})
