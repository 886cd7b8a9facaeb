import assert from 'node:assert/strict'

import {dependsOn} from '../../../src/filters/depends-on.js'
import {aCluster, aPod, compact} from '../../support/objects.js'
import {affinity, antiAffinity, spread} from './builders.js'

describe('dependsOn', () => {
  const [web, db] = [{app: 'web'}, {app: 'db'}]
  const cases = [
    {name: 'holds for a pod that attracts', pod: affinity(web), want: true},
    {name: 'holds for a pod that spread counts', pod: spread(web), want: true},
    {name: 'holds when namespaces are unknown', pod: affinity(web, {namespaceSelector: {matchLabels: db}}), want: true},
    {name: 'overlooks other labels', pod: {...affinity(db), ...spread(db)}},
    {name: 'overlooks other namespaces', pod: {namespace: 'shop', ...affinity(web), ...spread(web)}},
    {name: 'overlooks anti-affinity', pod: antiAffinity(web)},
    {name: 'overlooks soft spread', pod: spread(web, {whenUnsatisfiable: 'ScheduleAnyway'})},
    {name: 'overlooks a spread with an empty selector', pod: spread({})},
    {name: 'overlooks another revision', pod: {labels: {rev: '2'}, ...spread(web, {matchLabelKeys: ['rev']})}},
  ]
  for (const {name, pod, want = false} of cases) {
    it(name, () => {
      const cluster = aCluster([])
      cluster.gaps.set('Namespace', 'forbidden')
      const other = compact(aPod('other', {labels: {...web, rev: '1'}}))
      assert.equal(dependsOn(compact(aPod('pod', pod)), other, cluster), want)
    })
  }
})
