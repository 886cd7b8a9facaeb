import assert from 'node:assert/strict'
import {once} from 'node:events'
import {readFileSync} from 'node:fs'
import {createServer} from 'node:https'
import {json} from 'node:stream/consumers'
import {toThousandths} from '../../src/kube/quantity.js'
import {aLimitRange, aNamespace, anObject, aRuntimeClass, opened} from '../support/admission.js'
import {aNode, aPod, aPodSpec, aWorkload, fileOf, runtimeDefault} from '../support/objects.js'
import {report, sysched} from '../support/sysched.js'
import {startControlPlane} from './support/control-plane.js'
import {waitFor} from './support/processes.js'

/** Injects a sidecar, or denies a pod with the label `deny`. It serves the test server's own loopback certificate. */
async function startWebhook({caFile}) {
  const [cert, key] = [caFile, caFile.replace(/crt$/, 'key')].map((file) => readFileSync(file))
  const sidecar = {name: 'proxy', image: 'proxy:1', securityContext: {privileged: true}}
  const patch = Buffer.from(JSON.stringify([{op: 'add', path: '/spec/containers/-', value: sidecar}])).toString(
    'base64',
  )
  const server = createServer({cert, key}, (incoming, outgoing) => {
    void json(incoming).then(({request, ...review}) => {
      const verdict = request.object.metadata.labels?.deny
        ? {allowed: false, status: {code: 500, message: 'not today'}}
        : {allowed: true, patchType: 'JSONPatch', patch}
      outgoing.setHeader('Content-Type', 'application/json')
      outgoing.end(JSON.stringify({...review, response: {uid: request.uid, ...verdict}}))
    })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const hook = {
    name: 'inject.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: {url: `https://127.0.0.1:${server.address().port}`, caBundle: cert.toString('base64')},
    namespaceSelector: {matchLabels: {mesh: 'on'}},
    rules: [{apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods']}],
  }
  const kind = 'MutatingWebhookConfiguration'
  return {server, configuration: anObject('admissionregistration.k8s.io/v1', kind, 'inject', {webhooks: [hook]})}
}

/** Without what differs only in form: the spelling of quantities, empty fields and the order of tolerations. */
function comparable({spec}) {
  const exact = (list) => Object.fromEntries(Object.entries(list).map(([key, one]) => [key, `${toThousandths(one)}`]))
  const tidy = (key, value) => {
    if (['protocol', 'priority', 'schedulerName'].includes(key)) return undefined
    if (value && ['requests', 'limits', 'overhead'].includes(key)) return exact(value)
    if (key === 'tolerations') return [...new Set(value.map((one) => `${one.key} ${one.effect}`))].sort()
    return ['resources', 'securityContext', 'volumes'].includes(key) && Object.keys(value ?? {}).length === 0
      ? undefined
      : value
  }
  return JSON.parse(JSON.stringify(spec, tidy))
}

describe('--dry-run=server', () => {
  let plane, webhook
  const open = (manifests, dryRun) =>
    opened(manifests, [], {dryRun, cluster: {source: {type: 'live', kubeconfig: plane.kubeconfig}}})
  const onServer = async (...manifests) => {
    const {workloads, said} = await open(manifests, 'server')
    return {...workloads[0], said}
  }

  before(async () => {
    plane = await startControlPlane()
    webhook = await startWebhook(plane)
    const hard = {pods: '0', 'count/pods': '0'}
    const scheduling = {nodeSelector: {pool: 'a'}, tolerations: [{key: 'fast', operator: 'Exists'}]}
    await plane.create([
      aNode('a'),
      ...['ranged', 'capped', 'full'].map((name) => aNamespace(name)),
      aNamespace('mesh', {mesh: 'on'}),
      aNamespace('strict', {'pod-security.kubernetes.io/enforce': 'restricted'}),
      aLimitRange({max: {cpu: '2'}, min: {memory: '8Mi'}, maxLimitRequestRatio: {cpu: '4'}}, 'ranged'),
      aLimitRange({type: 'Pod', max: {cpu: '2'}}, 'capped'),
      aRuntimeClass('fast', {scheduling, overhead: {podFixed: {cpu: '250m'}}}),
      aPod('running', {node: 'a'}),
      aWorkload('base', {replicas: 0, securityContext: runtimeDefault}),
      webhook.configuration,
      anObject('v1', 'ResourceQuota', 'none', {spec: {hard}, status: {hard, used: hard}}, {namespace: 'full'}),
    ])
    const probe = aPod('probe', {namespace: 'mesh'})
    await waitFor('the webhook', async () => {
      const {body} = await plane.request('POST', '/api/v1/namespaces/mesh/pods?dryRun=All', probe)
      return body.spec?.containers.length === 2
    })
  })

  after(async () => {
    await plane?.stop()
    webhook?.server.close()
  })

  it("counts a webhook's sidecar, and stores nothing", async () => {
    const args = ['score', fileOf(aWorkload('web', {namespace: 'mesh'})), '--kubeconfig', plane.kubeconfig]
    const [{containers, admission}] = (await report([...args, '--dry-run=server'])).workloads
    assert.deepEqual(containers.at(-1), {name: 'proxy', seccomp: 'privileged'})
    assert.deepEqual(admission.steps[0], {name: 'Server', change: 'adds container proxy'})
    assert.deepEqual((await plane.request('GET', '/api/v1/namespaces/mesh/pods')).body.items, [])
  })

  const denials = [
    ['a webhook', {namespace: 'mesh', labels: {deny: 'yes'}}, /not today/],
    ['PodSecurity', {namespace: 'strict'}, /violates PodSecurity/],
    ['a quota', {namespace: 'full'}, /exceeded quota/],
    ['a missing namespace', {namespace: 'nowhere'}, /"nowhere" not found/],
  ]
  for (const [name, options, want] of denials) {
    it(`takes a denial by ${name} as a refusal`, async () => {
      assert.match((await onServer(aPod('web', options))).admission.refusal, want)
    })
  }

  it('admits the replacement of a pod that exists', async () => {
    const {admission, pod} = await onServer(aPod('running'))
    assert.deepEqual([admission.refusal, pod.name], [undefined, 'running'])
  })

  const priorityClass = anObject('scheduling.k8s.io/v1', 'PriorityClass', 'new', {value: 1})
  for (const [object, options] of [
    [aNamespace('new'), {namespace: 'new'}],
    [aRuntimeClass('new'), {runtimeClassName: 'new'}],
    [priorityClass, {priorityClassName: 'new'}],
  ]) {
    it(`does not refuse for a ${object.kind} that is only among the inputs`, async () => {
      const {admission, said} = await onServer(aPod('web', options), object)
      assert.equal(admission.refusal, undefined)
      assert.ok(said('PartialDryRun')[0].includes(`${object.kind} new`))
    })
  }

  it('warns about an input that the server has not seen', async () => {
    const {said} = await onServer(aPod('web'), aLimitRange({max: {cpu: '1'}}))
    assert.match(said('UnseenByServer').join(), /LimitRange\/bounds/)
  })

  it('exits 3 without the right to create pods', async () => {
    await plane.kubectl(['create', 'clusterrole', 'reader', '--verb=list', '--resource=nodes,pods'])
    await plane.kubectl(['create', 'clusterrolebinding', 'reader', '--clusterrole=reader', '--user=viewer'])
    const args = ['score', fileOf(aPod('web')), '--kubeconfig', plane.viewerKubeconfig]
    await waitFor('the role', async () => (await sysched(args)).code === 0)
    const {code, stderr} = await sysched([...args, '--dry-run=server'])
    assert.equal(code, 3)
    assert.match(stderr, /may not create pods in default/)
  })

  it("reads a Rollout's Deployment from the cluster", async () => {
    const spec = {workloadRef: {kind: 'Deployment', name: 'base'}}
    const {pod, templatePath, admission} = await onServer(anObject('argoproj.io/v1alpha1', 'Rollout', 'web', {spec}))
    assert.deepEqual(
      [pod.spec.securityContext, templatePath, admission.refusal],
      [runtimeDefault, undefined, undefined],
    )
  })

  describe("agrees with sysched's own steps", () => {
    const sized = (requests, limits) => ({container: {resources: {requests, limits}}})
    const inRange = (options) => aPod('web', {namespace: 'ranged', ...options})
    const init = (name, cpu, restartPolicy) => ({name, image: 'a', restartPolicy, resources: {limits: {cpu}}})
    const initContainers = [init('side', '500m', 'Always'), init('setup', '1600m')]
    const term = {
      topologyKey: 'zone',
      labelSelector: {matchLabels: {app: 'web'}},
      matchLabelKeys: ['pod-template-hash'],
    }
    const spreading = {
      affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [term]}},
      topologySpreadConstraints: [{...term, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule'}],
    }
    const set = aWorkload('db', {kind: 'StatefulSet', container: {volumeMounts: [{name: 'data', mountPath: '/data'}]}})
    set.spec.volumeClaimTemplates = [{metadata: {name: 'data'}}]
    const job = {spec: {template: {spec: aPodSpec({restartPolicy: 'Never'})}}}
    const cases = {
      'a LimitRange': inRange({initContainers}),
      'pod-level limits': aPod('web', {initContainers, resources: {limits: {cpu: '4', memory: '1Gi'}}}),
      'a RuntimeClass': aPod('web', {runtimeClassName: 'fast', overhead: {cpu: '0.25'}}),
      matchLabelKeys: aWorkload('web', spreading),
      'a DaemonSet': aWorkload('web', {
        kind: 'DaemonSet',
        hostNetwork: true,
        container: {ports: [{containerPort: 80}]},
      }),
      'a StatefulSet': set,
      'a Job with a generateName': anObject('batch/v1', 'Job', undefined, job, {generateName: 'once-'}),
      'a CronJob': anObject('batch/v1', 'CronJob', 'sweep', {spec: {jobTemplate: job}}),
      'a refused maximum': inRange(sized({}, {cpu: '3'})),
      'a refused minimum': inRange(sized({memory: '1Mi'})),
      'a refused ratio': inRange(sized({cpu: '100m'})),
      'a refused request over its default limit': inRange(sized({cpu: '3'})),
      'a refused total': aPod('web', {namespace: 'capped', initContainers}),
      'a refused selector': aPod('web', {runtimeClassName: 'fast', nodeSelector: {pool: 'b'}}),
      'a refused overhead': aPod('web', {overhead: {cpu: '1'}}),
    }
    for (const [name, manifest] of Object.entries(cases)) {
      it(`on ${name}`, async () => {
        const [ours, theirs] = [(await open([manifest])).workloads[0], await onServer(manifest)]
        for (const {admission} of [ours, theirs]) {
          assert.equal(admission.refusal !== undefined, name.includes('refused'), admission.refusal)
        }
        if (!name.includes('refused')) assert.deepEqual(comparable(ours.pod), comparable(theirs.pod))
      })
    }
  })
})

describe('--dry-run=server where service accounts are checked', () => {
  let plane
  before(async () => {
    plane = await startControlPlane({disabledAdmission: ['TaintNodesByCondition']})
    await plane.create([aNode('a'), anObject('v1', 'ServiceAccount', 'default')])
  })
  after(() => plane?.stop())

  it('refuses a missing one, unless it is among the inputs', async () => {
    const options = {dryRun: 'server', cluster: {source: {type: 'live', kubeconfig: plane.kubeconfig}}}
    const pod = aPod('web', {serviceAccountName: 'new'})
    assert.match((await opened([pod], [], options)).workloads[0].admission.refusal, /serviceaccount "new" not found/)
    const {workloads, said} = await opened([pod, anObject('v1', 'ServiceAccount', 'new')], [], options)
    assert.equal(workloads[0].admission.refusal, undefined)
    assert.match(said('PartialDryRun').join(), /ServiceAccount new .* made without it/)
  })
})
