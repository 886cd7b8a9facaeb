// The benchmark's files. They take minutes to make, so they are kept in a folder between runs.
import {dump} from 'js-yaml'
import {execFileSync} from 'node:child_process'
import {existsSync, mkdirSync, writeFileSync} from 'node:fs'
import {join} from 'node:path'
import {writeFileAtomically} from '../../../src/files/atomic-write.js'
import {aList} from '../../support/objects.js'
import {BIN} from '../../support/sysched.js'
import {clusterObjects, incomingWorkloads} from './cluster.js'

/** As kubectl prints a List, with its kind after the items. */
function* asJson(objects) {
  let separator = '{\n    "apiVersion": "v1",\n    "items": [\n'
  for (const object of objects) {
    yield separator + JSON.stringify(object, null, 4).replace(/^/gm, '        ')
    separator = ',\n'
  }
  yield '\n    ],\n    "kind": "List",\n    "metadata": {\n        "resourceVersion": ""\n    }\n}\n'
}

function* asYaml(objects) {
  yield 'apiVersion: v1\nitems:\n'
  for (const object of objects) yield dump([object], {noRefs: true, skipInvalid: true, seqNoIndent: true})
  yield 'kind: List\nmetadata:\n  resourceVersion: ""\n'
}

export function inputsIn(folder) {
  mkdirSync(folder, {recursive: true})
  const pathOf = (stem, {constrained}, extension) =>
    join(folder, `${stem}${constrained ? '-constrained' : ''}.${extension}`)

  async function dumpOf(pods, {format = 'json', ...options} = {}) {
    const path = pathOf(pods, options, format)
    if (!existsSync(path))
      await writeFileAtomically(path, (format === 'json' ? asJson : asYaml)(clusterObjects(pods, options)))
    return path
  }

  /** Made anew on each run, as it is the work of the build under test. */
  const snapshots = new Set()
  async function snapshotOf(pods, options = {}) {
    const path = pathOf(pods, options, 'snapshot.json.gz')
    if (!snapshots.has(path))
      execFileSync(process.execPath, [BIN, 'snapshot', path, '--snapshot', await dumpOf(pods, options)], {
        stdio: 'pipe',
      })
    snapshots.add(path)
    return path
  }

  function manifestsOf(count, options = {}) {
    const path = pathOf(`workloads-${count}`, options, 'json')
    writeFileSync(path, JSON.stringify(aList(incomingWorkloads(count, options))))
    return path
  }

  return {folder, dumpOf, snapshotOf, manifestsOf}
}
