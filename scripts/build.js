// Builds dist/ and oclif's manifest. Both exist for start-up time: see docs/architecture.md.
import {Plugin, settings} from '@oclif/core'
import {build} from 'esbuild'
import {readFileSync, readdirSync, rmSync, writeFileSync} from 'node:fs'
import {join} from 'node:path'
import {fileURLToPath} from 'node:url'

const root = fileURLToPath(new URL('..', import.meta.url))
const {dependencies} = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))

const {metafile} = await build({
  absWorkingDir: root,
  entryPoints: ['src/cli/main.ts', 'src/commands/*.ts'],
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  metafile: true,
  // zod alone is bundled: loading its many modules one by one costs more than the rest of a small run.
  external: Object.keys(dependencies).filter((name) => name !== 'zod'),
})

const built = new Set(Object.keys(metafile.outputs).map((path) => join(root, path)))
for (const entry of readdirSync(join(root, 'dist'), {recursive: true})) {
  const path = join(root, 'dist', entry)
  if (path.endsWith('.js') && !built.has(path)) rmSync(path)
}
writeFileSync(join(root, 'dist/zod.LICENSE'), readFileSync(join(root, 'node_modules/zod/LICENSE')))

settings.enableAutoTranspile = false
const plugin = new Plugin({
  root,
  type: 'core',
  ignoreManifest: true,
  errorOnManifestCreate: true,
  respectNoCacheDefault: true,
})
await plugin.load()
writeFileSync(join(root, 'oclif.manifest.json'), JSON.stringify(plugin.manifest))
