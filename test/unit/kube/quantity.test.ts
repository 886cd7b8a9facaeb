import assert from 'node:assert/strict'
import {isQuantity, toThousandths} from '../../../src/kube/quantity.js'

describe('quantities', () => {
  const amounts = {
    '250m': 250n,
    '2': 2000n,
    '+.5': 500n,
    '5.': 5000n,
    '0.0001': 1n,
    '1500u': 2n,
    '1n': 1n,
    '1k': 1_000_000n,
    '1.5Ki': 1_536_000n,
    '128Mi': 134_217_728_000n,
    '12e6': 12_000_000_000n,
    '1E-3': 1n,
    '1E': 10n ** 21n,
    '1e-2000': 1n,
    '7Ei': 7000n * 2n ** 60n,
    '9007199254740993': 9_007_199_254_740_993_000n,
  }
  for (const [text, thousandths] of Object.entries(amounts)) {
    it(`reads ${text} exactly, rounding up`, () => assert.equal(toThousandths(text), thousandths))
  }

  it('reads any exponent that the API server stores, without working it out', () => {
    assert.ok(toThousandths('1e999999999') > toThousandths('7Ei'))
  })

  for (const text of ['', '8MB', '1K', '1mi', '1 Gi', '1,5', '-1', 'Mi', '1e3Mi', '0x10']) {
    it(`refuses "${text}"`, () => assert.equal(isQuantity(text), false))
  }
})
