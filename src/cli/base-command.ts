import {Command} from '@oclif/core'
import {EXIT} from '../errors/errors.js'
import {didYouMean} from '../errors/suggest.js'
import {expectShortRun} from '../load/v8-hints.js'
import {describeAssumptions} from '../render/notes.js'
import {blocks, lines, wrap, type View} from '../render/view.js'
import type {Assumption} from '../reports/common.js'
import {safeJson, safeReport} from '../text/safe-text.js'
import {usageError} from './flags.js'
import {stderrView, Terminal, viewOf} from './terminal.js'

const DEFAULT_TOP = 20

export interface Formats<Report> {
  /** For -o table and -o wide. The report's text has been made safe for a terminal. */
  table: (report: Report, view: View) => string
  /** The report with only its first rows, for JSON and YAML under --top. */
  top?: (report: Report, rows: number) => Report
  /** Further values of -o. Each gets the report as it is, and must do its own escaping. */
  others?: Record<string, (report: Report) => string | Promise<string>>
}

type Assuming = object & {assumptions?: Assumption[]}

/** Every table ends with its report's assumptions. */
function tableOf<Report extends Assuming>(report: Report, {table}: Formats<Report>, view: View): string {
  const safe = safeReport(report)
  const notes = describeAssumptions(safe.assumptions).map((text) => view.paint.dim(wrap(text, view)))
  return `${blocks(table(safe, view), lines(...notes))}\n`
}

/** The one place that turns reports into output. */
export abstract class BaseCommand extends Command {
  protected readonly feedback = new Terminal()
  /** It spends its time in a few loops, or serves for days. */
  protected readonly runsHot: boolean = false

  protected override init(): Promise<unknown> {
    if (!this.runsHot) expectShortRun()
    return super.init()
  }

  protected async print<Report extends Assuming>(
    report: Report,
    formats: Formats<Report>,
    {output, top}: {output: string; top?: number},
  ): Promise<void> {
    const rows = top === 0 ? Infinity : top
    const data = rows === undefined || !formats.top ? report : formats.top(report, rows)
    this.feedback.flushWarnings(output === 'wide')
    let text: string
    if (output === 'json') text = safeJson(data)
    else if (output === 'yaml') text = (await import('../render/yaml.js')).toYaml(data)
    else if (formats.others?.[output]) text = await formats.others[output](report)
    else text = tableOf(report, formats, viewOf(process.stdout, {wide: output === 'wide', top: rows ?? DEFAULT_TOP}))
    process.stdout.write(text)
  }

  /** Puts the table on stderr, for when stdout carries manifests. What was skipped must not go unsaid. */
  protected tellAside<Report extends Assuming>(report: Report, formats: Formats<Report>): void {
    process.stderr.write(tableOf(report, formats, stderrView({top: DEFAULT_TOP})))
  }

  /** Sets the exit code to the command's yes or no. */
  protected answer(yes: boolean): void {
    process.exitCode = yes ? EXIT.yes : EXIT.no
  }

  /** oclif's own handler would set exit code 1, which here means "no". */
  protected override catch(error: Error): Promise<never> {
    this.feedback.progress(undefined)
    this.feedback.flushWarnings()
    return Promise.reject(this.#misspeltFlag(error) ?? error)
  }

  /** oclif names a flag that does not exist, but suggests none. */
  #misspeltFlag(error: Error & {flags?: string[]}): Error | undefined {
    const given = error.flags?.[0]?.split('=')[0]
    const known = Object.keys(this.ctor.flags).map((name) => `--${name}`)
    const suggestion = given && didYouMean(given, known)
    return suggestion ? usageError(`There is no flag ${given}.`, `${suggestion}--help lists the flags.`) : undefined
  }
}
