import {isAscii, isUtf8} from 'node:buffer'
import {StringDecoder} from 'node:string_decoder'
import {InputError, type Location} from '../errors/errors.js'
import {peek, readBytes} from './bytes.js'
import {MAX_FILE_SIZE} from './limits.js'
import {countLines} from './lines.js'
import {quoteAt, tooLarge} from './problems.js'
import {slicesOf, type Source} from './sources.js'

interface Decoded {
  text: string
  /** Why decoding stopped at the end of `text`. */
  fault?: string
}

/** Takes the next bytes, or none at the end, and holds back a character that is not yet whole. */
type Decoder = (bytes?: Buffer) => Decoded

/** Only the reader of the text ahead of it can tell its line. */
export class NotText extends Error {
  at(location: Location): InputError {
    const remedy = 'Check that this is the right file, and save it as UTF-8.'
    return new InputError(this.message, {code: 'InvalidEncoding', remedy, location})
  }
}

/** A whole file's text, with `\n` for every line end and no byte-order marks. */
export async function readText(source: Source): Promise<string> {
  const file = source.name
  let text = ''
  try {
    for await (const chunk of decode(readBytes(source))) {
      text += chunk
      if (text.length > MAX_FILE_SIZE) throw tooLarge('The file', MAX_FILE_SIZE, {file})
    }
  } catch (error) {
    throw error instanceof NotText ? error.at({file, line: 1 + countLines(text)}) : error
  }
  return normalize(text)
}

/** Files that were joined with `cat` have marks in the middle. */
export function normalize(text: string): string {
  return text.replace(/\r\n?/g, '\n').replace(/^\uFEFF+/gm, '')
}

/** Decodes UTF-8 or UTF-16. The text ahead of a fault is yielded first, and then a NotText is thrown. */
export async function* decode(chunks: AsyncIterable<Buffer>): AsyncGenerator<string, undefined> {
  function* emit({text, fault}: Decoded): Generator<string> {
    const nul = text.indexOf('\0')
    const good = nul < 0 ? text : text.slice(0, nul)
    if (good) yield good
    if (nul >= 0) throw new NotText('The file is binary, or mixes encodings: it holds a NUL byte.')
    if (!fault) return
    const place = /\S[^\n]*$/.test(good.slice(-80)) ? ` after ${quoteAt(good, good.length)}` : ''
    throw new NotText(`${fault}${place}.`)
  }
  let decoder: Decoder | undefined
  for await (const chunk of chunks) {
    decoder ??= decoderFor(chunk)
    yield* emit(decoder(chunk))
  }
  if (decoder) yield* emit(decoder())
}

/** Recodes UTF-16, and lets all else through unchecked. */
export async function* asUtf8(chunks: AsyncGenerator<Buffer>): AsyncGenerator<Buffer> {
  const {head, all} = await peek(chunks, 2)
  if (utf16Encoding(head)) for await (const text of decode(all)) yield Buffer.from(text)
  else yield* all
}

/** As `decode`, for logs: programs write any bytes into them, so what is not text becomes U+FFFD. */
export async function* decodeLeniently(chunks: AsyncIterable<Buffer>): AsyncGenerator<string, undefined> {
  let toText: ((bytes: Buffer) => string) | undefined
  for await (const chunk of chunks) {
    toText ??= lenientDecoder(utf16Encoding(chunk))
    for (const slice of slicesOf(chunk)) yield toText(slice)
  }
}

function lenientDecoder(utf16: string | undefined): (bytes: Buffer) => string {
  if (utf16) {
    const decoder = new TextDecoder(utf16)
    return (bytes) => decoder.decode(bytes, {stream: true})
  }
  const decoder = new StringDecoder('utf8')
  return (bytes) => decoder.write(bytes)
}

function decoderFor(head: Buffer): Decoder {
  const utf16 = utf16Encoding(head)
  return utf16 ? utf16Decoder(utf16) : utf8Decoder()
}

function utf16Encoding([first, second]: Buffer): string | undefined {
  // Without a mark, UTF-16 still shows: YAML and JSON begin with an ASCII character.
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le'
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return 'utf-16be'
  return undefined
}

function utf16Decoder(encoding: string): Decoder {
  const decoder = new TextDecoder(encoding, {fatal: true})
  return (bytes) => {
    try {
      return {text: decoder.decode(bytes, {stream: bytes !== undefined})}
    } catch {
      return {text: '', fault: 'The text is not valid UTF-16'}
    }
  }
}

/** Several times as fast as a strict TextDecoder on large dumps. */
function utf8Decoder(): Decoder {
  let held: Buffer = Buffer.alloc(0)
  return (chunk) => {
    if (!chunk) return {text: '', fault: held.length > 0 ? 'The text ends in the middle of a character' : undefined}
    const bytes = held.length > 0 ? Buffer.concat([held, chunk]) : chunk
    const whole = bytes.subarray(0, lengthOfWholeCharacters(bytes))
    held = bytes.subarray(whole.length)
    const text = utf8ToString(whole)
    if (isUtf8(whole)) return {text}
    return {text: text.slice(0, text.indexOf('\uFFFD')), fault: 'The text is not valid UTF-8'}
  }
}

/** Undefined unless the bytes are whole characters. */
export function wholeUtf8(bytes: Buffer): string | undefined {
  return isUtf8(bytes) ? utf8ToString(bytes) : undefined
}

/** One accent makes Node decode a whole buffer ten times slower, so the stretches of ASCII are halved off. */
function utf8ToString(bytes: Buffer): string {
  if (isAscii(bytes)) return bytes.toString('latin1')
  if (bytes.length <= 1024) return bytes.toString('utf8')
  const middle = lengthOfWholeCharacters(bytes.subarray(0, bytes.length >> 1))
  return utf8ToString(bytes.subarray(0, middle)) + utf8ToString(bytes.subarray(middle))
}

function lengthOfWholeCharacters(bytes: Buffer): number {
  for (let back = 1; back <= 3; back++) {
    const byte = bytes[bytes.length - back] ?? 0
    if (byte < 0x80) break
    const needed = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 0
    if (needed > back) return bytes.length - back
  }
  return bytes.length
}
