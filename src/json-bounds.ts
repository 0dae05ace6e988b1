import { MAX_REQUEST_DEPTH, MAX_REQUEST_ITEMS } from './limits.ts'

/** Where the string that opens at `start` closes. */
function endOfString(json: string, start: number): number {
  for (let end = json.indexOf('"', start + 1); end >= 0; end = json.indexOf('"', end + 1)) {
    let before = end - 1
    while (json[before] === '\\') before--
    if ((end - before) % 2 === 1) return end
  }
  return json.length
}

/**
 * Why some JSON is not worth parsing. `JSON.parse` makes sixty bytes of every three, and nests deeper than
 * `JSON.stringify` can follow.
 */
export function excessIn(json: string, maxDepth = MAX_REQUEST_DEPTH): string | undefined {
  let [depth, items] = [0, 0]
  for (let at = 0; at < json.length; at++) {
    const character = json[at]
    if (character === '"') at = endOfString(json, at)
    else if (character === ']' || character === '}') depth--
    else if (character === '[' || character === '{' || character === ',') {
      if (character !== ',' && ++depth > maxDepth) return `is nested more than ${maxDepth} deep`
      if (++items > MAX_REQUEST_ITEMS) return `has more than ${MAX_REQUEST_ITEMS} values`
    }
  }
  return undefined
}
