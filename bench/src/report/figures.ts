/** Three significant digits: runs differ by more than a fourth would show. */
export function formatFigure(figure: number): string {
  return figure.toLocaleString('en-US', { maximumSignificantDigits: 3 })
}
