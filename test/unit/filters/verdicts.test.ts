import assert from 'node:assert/strict'
import {readFileSync} from 'node:fs'
import {gunzipSync} from 'node:zlib'

import {aCluster} from '../../support/objects.js'
import {judge} from './judge.js'

const recorded = gunzipSync(readFileSync(new URL('../../fixtures/scheduler-verdicts.jsonl.gz', import.meta.url)))

describe('the verdicts recorded from kube-scheduler 1.34', () => {
  for (const line of recorded.toString().trim().split('\n')) {
    const {name, cluster, pod, feasible} = JSON.parse(line)
    it(`agree on ${name}`, () => assert.deepEqual(judge(pod, aCluster(cluster)).feasible, feasible))
  }
})
