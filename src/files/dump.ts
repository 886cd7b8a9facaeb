import {readBytes} from './bytes.js'
import type {DumpSink} from './dump-list.js'
import {JsonCursor} from './json-cursor.js'
import {readJsonDocuments} from './json-dump.js'
import {emptyInput} from './problems.js'
import {nameOf, sourcesAt, type Source} from './sources.js'
import {decode} from './text.js'
import {YamlDumpReader} from './yaml-dump.js'

export type {DumpSink}

const DUMP_NAME = /\.(?:ya?ml|jsonl?|ndjson)(?:\.gz)?$/i

/**
 * Streams the objects of a cluster dump (a file, a folder, a pipe or `-`) into `sink`.
 * Damage may show only at the end, so what the sink got counts only once the promise resolves.
 */
export async function readDump(path: string, sink: DumpSink): Promise<void> {
  let [bytes, documents] = [0, 0]
  for (const source of await sourcesAt(path, DUMP_NAME)) {
    const count = await readDumpSource(source, sink, (size) => {
      bytes += size
      sink.progress?.(bytes)
    })
    // In a folder, this is what a failed `kubectl get pods > pods.json` leaves behind.
    if (count === 0) throw emptyInput(source.name)
    documents += count
  }
  if (documents === 0) throw emptyInput(nameOf(path))
}

/** Reads one source, as JSON for as long as it is JSON and as YAML from there on. Gives the count of documents. */
export async function readDumpSource(source: Source, sink: DumpSink, onRead?: (size: number) => void): Promise<number> {
  const chunks = decode(readBytes(source, onRead), () => reader.location())
  const cursor = new JsonCursor(chunks, source.name)
  let reader: Pick<JsonCursor, 'location'> = cursor
  try {
    const jsonDocuments = await readJsonDocuments(cursor, sink)
    const rest = await cursor.lookAhead(1)
    if (rest === '') return jsonDocuments
    const yaml = (reader = new YamlDumpReader(sink, source.name, cursor.location().line ?? 1))
    yaml.write(rest)
    for await (const chunk of chunks) yaml.write(chunk)
    yaml.end()
    return jsonDocuments + yaml.documents
  } finally {
    await chunks.return(undefined)
  }
}
