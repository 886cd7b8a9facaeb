export interface Warning {
  /** Stable, in UpperCamelCase. */
  code: string
  /** Names the profile, object or field that it is about. */
  message: string
}

export type Warn = (warning: Warning) => void

/** For work whose warnings are given elsewhere, such as a what-if question. */
export const quiet: Warn = () => {}

export interface CountedWarning extends Warning {
  count: number
}

/** Collects warnings and folds repeats into one with a count. */
export class Warnings {
  readonly #byText = new Map<string, CountedWarning>()

  readonly add = ({code, message}: Warning, times = 1): void => {
    const key = `${code} ${message}`
    const known = this.#byText.get(key)
    if (known) known.count += times
    else this.#byText.set(key, {code, message, count: times})
  }

  /** Sorted, so that the order in which objects arrived does not show. */
  list(): CountedWarning[] {
    return [...this.#byText].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, warning]) => warning)
  }
}
