import assert from 'node:assert/strict'
import {parseSelector} from '../../../src/kube/selectors.js'
import {aProfile, localhost, runtimeDefault} from '../../support/objects.js'
import {CRI_O, DOCKER, resolve, RUNTIME_DEFAULT, UNCONFINED} from './resolve.js'

const objects = [aProfile('one', ['read']), aProfile('two', ['write', 'close'])]
const two = localhost('operator/two.json')
const unconfined = {seccompProfile: {type: 'Unconfined'}}
const privileged = {container: {securityContext: {privileged: true}}}
const extra = (securityContext, more) => [{name: 'extra', securityContext, ...more}]
const debugging = (state) => ({
  profile: 'one',
  node: 'n',
  ephemeralContainers: extra(two),
  status: {ephemeralContainerStatuses: [{name: 'extra', state}]},
})

describe('which filter a container gets', () => {
  const cases = [
    ['no profile is unconfined', {}, UNCONFINED],
    ['unconfined is smaller on arm64', {}, 325, {node: {architecture: 'arm64'}}],
    ["it inherits the pod's profile", {profile: 'one'}, 1],
    ["its own profile replaces the pod's", {profile: 'one', container: {securityContext: two}}, 2],
    ["its Unconfined beats the pod's profile", {profile: 'one', container: {securityContext: unconfined}}, UNCONFINED],
    [
      "its RuntimeDefault beats the pod's Unconfined",
      {securityContext: unconfined, container: {securityContext: runtimeDefault}},
      RUNTIME_DEFAULT,
    ],
    ['privileged voids a profile on containerd', {profile: 'one', ...privileged}, UNCONFINED],
    ['privileged voids a profile on CRI-O', {profile: 'one', ...privileged}, UNCONFINED, {runtime: CRI_O}],
    ['privileged voids a profile on an unknown runtime', {profile: 'one', ...privileged}, UNCONFINED, {runtime: 'x'}],
    ['privileged keeps a Localhost profile on Docker', {profile: 'one', ...privileged}, 1, {runtime: DOCKER}],
    [
      'privileged voids RuntimeDefault on Docker',
      {securityContext: runtimeDefault, ...privileged},
      UNCONFINED,
      {runtime: DOCKER},
    ],
    ['an init container counts', {profile: 'one', initContainers: extra(two)}, 3],
    ['a sidecar counts', {profile: 'one', initContainers: extra(two, {restartPolicy: 'Always'})}, 3],
    ["an init container inherits the pod's profile", {profile: 'one', initContainers: extra()}, 1],
    [
      'one unconfined container opens the pod',
      {container: {securityContext: two}, initContainers: extra()},
      UNCONFINED,
    ],
    ['a running ephemeral container counts', debugging({running: {}}), 3],
    ['an ended ephemeral container does not', debugging({terminated: {exitCode: 0}}), 1],
    [
      'the old annotation does nothing',
      {annotations: {'seccomp.security.alpha.kubernetes.io/pod': 'runtime/default'}},
      UNCONFINED,
    ],
    ['a user namespace changes nothing', {securityContext: runtimeDefault, hostUsers: false}, RUNTIME_DEFAULT],
    ['seccompDefault fills in for no profile', {}, RUNTIME_DEFAULT, {seccompDefault: []}],
    ['seccompDefault leaves Unconfined', {securityContext: unconfined}, UNCONFINED, {seccompDefault: []}],
    ['seccompDefault leaves privileged', privileged, UNCONFINED, {seccompDefault: []}],
    [
      'seccompDefault applies on a selected node',
      {},
      RUNTIME_DEFAULT,
      {seccompDefault: parseSelector('pool=a'), node: {labels: {pool: 'a'}}},
    ],
    ['seccompDefault applies on no other', {}, UNCONFINED, {seccompDefault: parseSelector('pool=a')}],
  ]
  for (const [name, pod, size, options] of cases) {
    it(name, () => assert.equal(resolve(pod, {objects, ...options}).size, size))
  }

  it('counts a stored type from a later Kubernetes as unconfined, and says so', () => {
    const {size, codes} = resolve({securityContext: {seccompProfile: {type: 'Future'}}})
    assert.deepEqual([size, codes], [UNCONFINED, ['UnknownProfileType']])
  })
})

describe('sandboxes', () => {
  const aClass = (name, handler) => ({apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass', metadata: {name}, handler})
  const cases = [
    ['gVisor opens no host call', 'safe', 'runsc', 0],
    ['Kata opens no host call', 'safe', 'kata-qemu-snp', 0],
    ["a class's name is no proof", 'gvisor', 'runc', UNCONFINED],
    ['a handler that only starts alike is no sandbox', 'safe', 'katana', UNCONFINED],
    ['--sandbox-handler names another', 'safe', 'edera', 0, ['edera']],
  ]
  for (const [name, runtimeClassName, handler, size, sandboxHandlers = []] of cases) {
    it(name, () => {
      const objects = [aClass(runtimeClassName, handler)]
      assert.equal(resolve({runtimeClassName}, {objects, sandboxHandlers}).size, size)
    })
  }

  it('takes a missing class for no sandbox, and says so', () => {
    const {size, codes} = resolve({runtimeClassName: 'gvisor'})
    assert.deepEqual([size, codes], [UNCONFINED, ['UnknownRuntimeClass']])
  })
})
