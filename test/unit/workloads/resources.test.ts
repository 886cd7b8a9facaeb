import fc from 'fast-check'
import assert from 'node:assert/strict'
import {containerPeaks} from '../../../src/workloads/admission/resources.js'

describe("the peak of a pod's containers", () => {
  it('is the most that run together at any step of its start', () => {
    const amount = fc.nat(9).map((count) => `${count}m`)
    const resources = fc.record({requests: fc.record({cpu: amount, memory: amount}, {requiredKeys: []})})
    const initContainer = fc.record({resources, restartPolicy: fc.constantFrom('Always', undefined)})
    const spec = fc.record(
      {containers: fc.array(fc.record({resources}), {minLength: 1}), initContainers: fc.array(initContainer)},
      {requiredKeys: ['containers']},
    )
    const property = fc.property(spec, (spec) => {
      const {containers, initContainers = []} = spec
      const sidecarsBefore = (end) => initContainers.slice(0, end).filter(({restartPolicy}) => restartPolicy)
      const steps = [
        ...initContainers.map((one, at) => [...sidecarsBefore(at), one]),
        [...sidecarsBefore(), ...containers],
      ]
      const sumOf = (step, name) => step.reduce((sum, one) => sum + parseInt(one.resources.requests[name] ?? '0'), 0)
      const named = steps.flat().flatMap((one) => Object.keys(one.resources.requests))
      const peaks = named.map((name) => [name, BigInt(Math.max(...steps.map((step) => sumOf(step, name))))])
      assert.deepEqual(containerPeaks(spec, 'requests'), new Map(peaks))
    })
    fc.assert(property, {seed: 1, numRuns: 300})
  })
})
