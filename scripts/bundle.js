// Turns src/ into dist/bundle.cjs, a file for each entry point, and dist/libraries/.
import {build} from 'esbuild'
import {mkdirSync, readFileSync, readdirSync, writeFileSync} from 'node:fs'
import {basename, dirname, join} from 'node:path'

/** Large, and needed by few runs. Each gets a file of its own, so it must import nothing else from src/. */
const LIBRARIES = [
  './src/apiserver/kubernetes-client.ts',
  './src/render/html/echarts.ts',
  'prom-client',
  're2js',
  'tar-stream',
  'xmlbuilder',
  'yaml',
]

const OPTIONS = {
  bundle: true,
  format: 'cjs',
  platform: 'node',
  target: 'node20',
  metafile: true,
  // Names stay, so that a stack trace can be read.
  minifyWhitespace: true,
  lineLimit: 200,
  logOverride: {'empty-import-meta': 'error'},
}

/** Gives esbuild's account of each file that it wrote. */
export async function bundle(root) {
  const commands = readdirSync(join(root, 'src/commands')).map((file) => `commands/${basename(file, '.ts')}`)
  const entries = ['cli/main', 'cli/help', 'load/sources/pod-thread-main', ...commands]
  const results = await Promise.all([buildBundle(root, entries), buildLibraries(root)])
  escapeToAscii(join(root, 'dist/bundle.cjs'))
  for (const entry of entries) {
    const path = join(root, `dist/${entry}.cjs`)
    mkdirSync(dirname(path), {recursive: true})
    const loader = `${'../'.repeat(entry.split('/').length)}bin/bundle.js`
    writeFileSync(path, `module.exports = require('${loader}').entries['${entry}']()\n`)
  }
  return results.flatMap(({metafile}) => Object.values(metafile.outputs))
}

/** A module of the bundle runs only once an entry point or an import() asks for it. */
function buildBundle(root, entries) {
  const loaders = entries.map((entry) => `exports['${entry}'] = () => require('./src/${entry}.ts')`)
  return build({
    ...OPTIONS,
    absWorkingDir: root,
    stdin: {contents: loaders.join('\n'), resolveDir: root},
    outfile: 'dist/bundle.cjs',
    // The function that bin/bundle.js calls. Strict, as the ES modules in it expect.
    banner: {js: "(function (require, importModule) {'use strict'; const exports = {};"},
    footer: {js: 'return exports})'},
    // oclif would load semver only to compare Node's version with its own minimum, which is below ours.
    define: {'process.env.OCLIF_DISABLE_ENGINE_WARNING': '"true"'},
    // oclif looks for these only to run commands from source.
    external: ['typescript', 'ts-node', 'tsx'],
    // Libraries are then loaded by require.
    supported: {'dynamic-import': false},
    plugins: [
      leaveOutLibraries,
      // oclif's plugins are ES modules outside the bundle.
      replaceIn(/@oclif.core.lib.module-loader\.js$/, 'await import(', 'await importModule('),
      // Sorting the commands would be a run's only reason to load ICU's collator.
      replaceIn(/@oclif.core.lib.config.plugin\.js$/, 'a.id.localeCompare(b.id)', '(a.id < b.id ? -1 : 1)'),
      // zod would compile each schema a second time, for a method that we do not call.
      replaceIn(/zod.v4.core.compile\.js$/, '= compileValidator(schema, parser)', '= parser'),
      // cli-table3 would shorten a cell's whole text at each of its lines, for a debug message. Ours have many lines.
      replaceIn(/cli-table3.src.cell\.js$/, 'utils.truncate(this.content, 10, this.truncate)', "''"),
      // Compiling the pattern of all emoji takes longer than drawing a table, and ASCII has none.
      replaceIn(/string-width.index\.js$/, 'string = string.replace(', 'if (/[^ -~]/.test(string)) $&'),
    ],
  })
}

const nameOf = (library) => basename(library).replace(/\.[jt]s$/, '')

function buildLibraries(root) {
  return build({
    ...OPTIONS,
    absWorkingDir: root,
    entryPoints: Object.fromEntries(LIBRARIES.map((library) => [nameOf(library), library])),
    outdir: 'dist/libraries',
    outExtension: {'.js': '.cjs'},
  })
}

const leaveOutLibraries = {
  name: 'leave-out-libraries',
  setup({onResolve, initialOptions: {absWorkingDir}}) {
    const locate = (folder, path) => (path.startsWith('.') ? join(folder, path).replace(/\.js$/, '.ts') : path)
    const libraries = new Set(LIBRARIES.map((library) => locate(absWorkingDir, library)))
    onResolve({filter: /./}, ({path, resolveDir}) => {
      if (libraries.has(locate(resolveDir, path))) return {path: `./libraries/${nameOf(path)}.cjs`, external: true}
      if (LIBRARIES.some((library) => path.startsWith(`${library}/`)))
        throw new Error(`"${path}" would put a second copy of its library's classes in the bundle.`)
    })
  },
}

/** Fails the build if a new version of the package no longer has the text. */
function replaceIn(filter, text, replacement) {
  const replace = ({path}) => {
    const source = readFileSync(path, 'utf8')
    if (!source.includes(text)) throw new Error(`${path} no longer contains "${text}".`)
    return {contents: source.replaceAll(text, replacement)}
  }
  return {name: 'replace', setup: ({onLoad}) => onLoad({filter}, replace)}
}

/** ASCII is read without decoding. esbuild leaves regular expressions and tagged templates unescaped. */
function escapeToAscii(path) {
  const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
  writeFileSync(path, readFileSync(path, 'utf8').replace(/[\u0080-\uffff]/g, escape))
}
