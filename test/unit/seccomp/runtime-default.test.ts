import assert from 'node:assert/strict'
import counts from '../../fixtures/runtime-default-counts.json' with {type: 'json'}
import {runtimeDefault} from '../../support/objects.js'
import {CONTAINERD, CRI_O, DOCKER, resolve, RUNTIME_DEFAULT, UNCONFINED} from './resolve.js'

const withCapabilities = (capabilities, options) =>
  resolve({container: {securityContext: {...runtimeDefault, capabilities}}}, options)

describe('RuntimeDefault', () => {
  const CAPABILITIES = {defaultCapabilities: undefined, dropAll: {drop: ['ALL']}, addAll: {add: ['ALL']}}
  for (const {runtime, versions, ...expected} of counts) {
    for (const version of new Set(versions)) {
      it(`has the known sizes under ${runtime} ${version}`, () => {
        for (const [column, sizes] of Object.entries(expected)) {
          for (const [architecture, size] of Object.entries(sizes)) {
            const found = withCapabilities(CAPABILITIES[column], {
              runtime: `${runtime}://${version}`,
              node: {architecture},
            })
            assert.deepEqual([found.size, found.codes], [size, []], `${column} on ${architecture}`)
          }
        }
      })
    }
  }

  it('differs between CRI-O and containerd by more than the totals show', () => {
    const [crio, containerd] = ['cri-o://1.36.3', 'containerd://2.2.0'].map(
      (runtime) => withCapabilities(undefined, {runtime}).names,
    )
    const onlyCrio = crio.filter((name) => !containerd.includes(name))
    assert.equal(onlyCrio.length, 19)
    assert.equal(containerd.filter((name) => !crio.includes(name)).length, 20)
    for (const name of ['mount', 'pivot_root', 'keyctl', 'pidfd_getfd']) assert.ok(onlyCrio.includes(name), name)
  })

  for (const runtime of ['containerd://1.7.23-k3s2', 'containerd://v1.7.23', 'containerd://1.7.23+unknown']) {
    it(`reads the version in ${runtime}`, () => {
      const {size, codes} = withCapabilities(undefined, {runtime})
      assert.deepEqual([size, codes], [300, []])
    })
  }

  describe('capabilities', () => {
    // Whether the call is open under containerd, CRI-O and Docker.
    const cases = [
      ['chroot is a default of some runtimes', undefined, 'chroot', [true, false, true]],
      ['dropping ALL closes chroot', {drop: ['ALL']}, 'chroot', [false, false, false]],
      ['SYS_ADMIN opens clone3', {add: ['SYS_ADMIN']}, 'clone3', [true, true, true]],
      ['SYS_PTRACE opens nothing of BPF', {add: ['SYS_PTRACE']}, 'bpf', [false, false, false]],
      ['lower case is taken', {add: ['bpf']}, 'bpf', [true, true, true]],
      ['containerd does not add a CAP_ name', {add: ['CAP_BPF']}, 'bpf', [false, true, true]],
      ['containerd does not drop a CAP_ name', {drop: ['CAP_SYS_CHROOT']}, 'chroot', [true, false, false]],
      ['a named add outlasts dropping ALL', {add: ['BPF'], drop: ['ALL']}, 'bpf', [true, true, true]],
      ['a named drop outlasts adding ALL', {add: ['ALL'], drop: ['SYS_PACCT']}, 'acct', [false, false, false]],
      ['only Docker keeps a name in both lists', {add: ['BPF'], drop: ['BPF']}, 'bpf', [false, false, true]],
      ['only Docker keeps ALL in both lists', {add: ['ALL'], drop: ['ALL']}, 'bpf', [false, false, true]],
      ['no capability opens userfaultfd', {add: ['ALL']}, 'userfaultfd', [false, false, false]],
    ]
    for (const [name, capabilities, call, want] of cases) {
      it(name, () => {
        const isOpen = (runtime) => withCapabilities(capabilities, {runtime}).names.includes(call)
        assert.deepEqual([CONTAINERD, CRI_O, DOCKER].map(isOpen), want)
      })
    }

    it('needs both PERFMON and SYS_ADMIN for perf_event_open on CRI-O up to 1.35.0', () => {
      const isOpen = (version, add) =>
        withCapabilities({add}, {runtime: `cri-o://${version}`}).names.includes('perf_event_open')
      assert.equal(isOpen('1.35.0', ['PERFMON']), false)
      assert.equal(isOpen('1.35.0', ['PERFMON', 'SYS_ADMIN']), true)
      assert.equal(isOpen('1.35.1', ['PERFMON']), true)
    })
  })

  describe('on a node that is not fully known', () => {
    for (const runtime of ['youki://1.0.0', '']) {
      it(`counts as unconfined under the runtime "${runtime}"`, () => {
        const {size, codes} = withCapabilities(undefined, {runtime})
        assert.deepEqual([size, codes], [UNCONFINED, ['UnknownRuntime']])
      })
    }

    it('counts what any release permits when the version is unreadable', () => {
      const {names, codes} = withCapabilities(undefined, {runtime: 'containerd://unknown'})
      assert.ok(names.includes('io_uring_setup') && names.includes('mseal'))
      assert.deepEqual(codes, ['UnknownRuntimeVersion'])
    })

    for (const runtime of ['containerd://1.5.0', 'containerd://9.0.0']) {
      it(`warns that ${runtime} is outside the tables`, () => {
        assert.deepEqual(withCapabilities(undefined, {runtime}).codes, ['UnknownRuntimeVersion'])
      })
    }

    it('counts the calls of every architecture on an unknown one', () => {
      const on = (architecture) => withCapabilities(undefined, {node: {architecture}})
      const {names, size, codes} = on('mips128')
      for (const known of ['amd64', 'arm', 's390x']) assert.ok(on(known).names.every((name) => names.includes(name)))
      assert.ok(size > RUNTIME_DEFAULT)
      assert.deepEqual(codes, ['UnknownArchitecture'])
    })
  })
})
