import assert from 'node:assert/strict'
import {existsSync, readdirSync, readFileSync} from 'node:fs'
import {dirname, join} from 'node:path'
import {ROOT, sysched} from '../support/sysched.js'

const read = (page) => readFileSync(join(ROOT, page), 'utf8')

describe('the docs', () => {
  it("show the commands' real output in the README", async () => {
    const examples = /```console\n\$ sysched ([^`]+)```/.exec(read('README.md'))[1].split('\n$ sysched ')
    assert.equal(examples.length, 2)
    for (const example of examples) {
      const [command, ...shown] = example.split('\n')
      const {stdout} = await sysched(command.split(' '))
      assert.equal(stdout.slice(0, shown.join('\n').length), shown.join('\n'))
    }
  })

  it('link only to files that exist', () => {
    const pages = readdirSync(join(ROOT, 'docs')).flatMap((name) => (name.endsWith('.md') ? [`docs/${name}`] : []))
    const links = ['README.md', ...pages].flatMap((page) =>
      [...read(page).matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, target]) => join(dirname(page), target)),
    )
    assert.ok(links.length > 20)
    assert.deepEqual(
      links.filter((link) => !existsSync(join(ROOT, link))),
      [],
    )
  })
})
