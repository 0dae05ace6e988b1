/** Figures in words, for the terminal and the page alike. */

export const counted = (count: number, one: string, many = `${one}s`) =>
  `${count} ${count === 1 ? one : many}`

export function inBytes(size: number): string {
  const power = Math.min(3, Math.floor(Math.log2(size || 1) / 10))
  return power === 0 ? `${size} B` : `${(size / 1024 ** power).toFixed(1)} ${' KMG'[power]}iB`
}
