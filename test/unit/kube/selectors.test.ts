import assert from 'node:assert/strict'
import {matchesSelector, meetsAll, parseSelector} from '../../../src/kube/selectors.js'

describe('label selectors', () => {
  const labels = {'example.com/pool': 'web', cores: '8', empty: ''}
  const matches = {
    '': true,
    'example.com/pool=web': true,
    'example.com/pool == db': false,
    'example.com/pool!=web': false,
    'absent!=web': true,
    'empty=': true,
    'absent=': false,
    'cores in (4, 8),example.com/pool': true,
    'cores notin (4,8)': false,
    'absent notin (4)': true,
    'cores=8,absent': false,
    '!absent': true,
    '!empty': false,
    constructor: false,
    'cores>7': true,
    'cores>8': false,
    'cores<10': true,
    'example.com/pool>1': false,
  }
  for (const [selector, want] of Object.entries(matches)) {
    it(`"${selector}" ${want ? 'matches' : 'does not match'}`, () => {
      assert.equal(meetsAll(labels, parseSelector(selector)), want)
    })
  }

  for (const selector of ['a=b=c', 'a in (b', 'a b', '=b', 'a,,b', 'a: b', 'a>b', 'a<']) {
    it(`refuses "${selector}"`, () => assert.throws(() => parseSelector(selector), {code: 'InvalidSelector'}))
  }

  it('matches everything when empty, and nothing when missing', () => {
    assert.deepEqual([matchesSelector(labels, {}), matchesSelector(labels, undefined)], [true, false])
  })

  it('needs both its labels and its expressions to hold', () => {
    const selector = (cores, operator) => ({matchLabels: {cores}, matchExpressions: [{key: 'empty', operator}]})
    const selectors = [selector('8', 'Exists'), selector('4', 'Exists'), selector('8', 'DoesNotExist')]
    assert.deepEqual(
      selectors.map((one) => matchesSelector(labels, one)),
      [true, false, false],
    )
  })
})
