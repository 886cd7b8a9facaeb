const [LABEL_WIDTH, BAR_WIDTH, ROW_HEIGHT] = [230, 360, 28]

/** A bar chart as SVG. `bars` are `{label, value, ours}`. */
export function barChart(title, bars) {
  const longest = Math.max(...bars.map(({value}) => value))
  const rows = bars.map(({label, value, ours}, index) => {
    const [y, width] = [40 + index * ROW_HEIGHT, Math.round((BAR_WIDTH * value) / longest)]
    return `  <text x="${LABEL_WIDTH - 8}" y="${y + 14}" text-anchor="end">${label}</text>
  <rect x="${LABEL_WIDTH}" y="${y}" width="${width}" height="20" fill="${ours ? '#1f6feb' : '#8c959f'}"/>
  <text x="${LABEL_WIDTH + width + 6}" y="${y + 14}">${value.toFixed(2)}</text>`
  })
  const [width, height] = [LABEL_WIDTH + BAR_WIDTH + 50, 50 + bars.length * ROW_HEIGHT]
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" font-family="sans-serif" font-size="13" role="img">
  <title>${title}</title>
  <rect width="100%" height="100%" fill="#fff"/>
  <text x="12" y="24" font-weight="bold">${title}</text>
${rows.join('\n')}
</svg>
`
}
