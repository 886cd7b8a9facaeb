import assert from 'node:assert/strict'

import {refOf} from '../../../src/kube/kinds.js'
import {scenarios, SETTING} from '../../cluster/scheduler-scenarios.js'
import {aCluster, compact} from '../../support/objects.js'
import {judge} from './judge.js'

describe('the filters on a cluster that changes', () => {
  const namespaces = SETTING.filter(({kind}) => kind === 'Namespace')
  const [first, ...later] = scenarios(1, 6)
  const podsOf = ({bound, nominated}) => [...bound, ...nominated]
  const verdictsOn = (cluster) => first.probes.map((probe) => judge(probe, cluster))

  for (const changing of ['pods', 'nodes']) {
    it(`give the verdicts of a rebuilt one after ${changing} come and go`, () => {
      const [changed, kept] = changing === 'pods' ? [podsOf, first.nodes] : [({nodes}) => nodes, podsOf(first)]
      const fixed = [...namespaces, ...first.storage, ...kept]
      let present = changed(first)
      const cluster = aCluster([...fixed, ...present])
      for (const next of later) {
        const before = verdictsOn(cluster)
        for (const raw of present) cluster.remove(refOf(compact(raw)))
        present = changed(next)
        for (const raw of present) cluster.upsert(compact(raw))
        assert.deepEqual(verdictsOn(cluster), verdictsOn(aCluster([...fixed, ...present])))
        assert.notDeepEqual(verdictsOn(cluster), before)
      }
    })
  }
})
