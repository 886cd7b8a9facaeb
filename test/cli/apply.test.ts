import assert from 'node:assert/strict'
import {sysched} from '../support/sysched.js'

describe('apply without a live cluster', () => {
  const cases = [
    ['--demo', ['--demo'], {}],
    ['--snapshot', ['--snapshot', 'examples/cluster'], {}],
    ['SYSCHED_SNAPSHOT', [], {SYSCHED_SNAPSHOT: 'examples/cluster'}],
  ]
  for (const [name, flags, env] of cases) {
    it(`refuses ${name}`, async () => {
      const {code, stdout, stderr} = await sysched(['apply', 'examples/pod.yaml', ...flags], {env})
      assert.deepEqual([code, stdout], [2, ''])
      assert.match(stderr, new RegExp(`apply writes to a live cluster.*${name}`))
    })
  }
})
