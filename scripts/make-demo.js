// Writes the cluster behind --demo, examples/cluster/cluster.json, from examples/profiles.json.
// The syscall lists are recorded; the cluster around them is made up. The same input gives the same bytes.
import {mkdirSync, readFileSync, writeFileSync} from 'node:fs'

import {nodes} from './make-demo/nodes.js'
import {podsOf} from './make-demo/pods.js'
import {disruptionBudget, limitRange, namespaces, runtimeClass, seccompProfile} from './make-demo/policies.js'
import {volumesOf} from './make-demo/storage.js'
import {workloads} from './make-demo/workloads.js'

const INPUT = new URL('../examples/profiles.json', import.meta.url)
const OUTPUT = new URL('../examples/cluster/cluster.json', import.meta.url)

const {profiles} = JSON.parse(readFileSync(INPUT, 'utf8'))

for (const {name, profile} of workloads) {
  if (profile && !profiles[profile]) throw new Error(`${name} uses the profile ${profile}, which is not recorded`)
}

// Each kind comes before those that refer to it, so that an API server takes the objects in this order.
const items = [
  ...namespaces,
  ...nodes,
  runtimeClass,
  limitRange,
  ...Object.entries(profiles).map(([name, syscalls]) => seccompProfile(name, syscalls)),
  ...workloads.filter((workload) => workload.storage).flatMap(volumesOf),
  ...podsOf(workloads),
  ...workloads.filter((workload) => workload.minAvailable).map(disruptionBudget),
]

// One object a line keeps the file small and its diffs readable.
const lines = items.map((item) => JSON.stringify(item)).join(',\n')
mkdirSync(new URL('.', OUTPUT), {recursive: true})
writeFileSync(OUTPUT, `{"apiVersion":"v1","items":[\n${lines}\n],"kind":"List","metadata":{"resourceVersion":""}}\n`)
