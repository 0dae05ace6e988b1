import fc from 'fast-check'
import { expect, test } from 'vitest'
import * as Y from 'yjs'
import { documentFrom, editTo, stateOfDocument, textIn } from '../../src/files/document.ts'
import { editsBetween, mergeTexts, textOf } from '../../src/files/text.ts'

const RUNS = { seed: 1, numRuns: 300 }

/** Few symbols, so that texts share much. The emoji share their first or their last code unit. */
const texts = fc.string({
  unit: fc.constantFrom('a', 'b', '\n', '\n', '\r\n', '\ufeff', '😀', '😁', '🈀'),
  maxLength: 24,
})

const merge = (base: string, ours: string, theirs: string) =>
  mergeTexts(base, { text: ours, label: 'ours' }, { text: theirs, label: 'theirs' })

test('a change on one side, or the same on both, is the merge', () => {
  const property = fc.property(texts, texts, (base, text) => {
    const merges = [merge(base, text, base), merge(base, base, text), merge(base, text, text)]
    expect(merges).toEqual(merges.map(() => ({ text, isClean: true })))
  })
  fc.assert(property, RUNS)
})

test('edits to different lines merge exactly, however the text starts and its lines end', () => {
  const editors = fc.array(fc.constantFrom('nobody', 'ours', 'theirs'), { minLength: 1, maxLength: 12 })
  const form = fc.record({
    bom: fc.constantFrom('', '\ufeff'),
    newline: fc.constantFrom('\n', '\r\n'),
    isEnded: fc.boolean(),
  })
  const property = fc.property(editors, form, (lines, { bom, newline, isEnded }) => {
    const editedBy = (...sides: string[]) =>
      bom +
      lines.map((side, at) => (sides.includes(side) ? `${at} 😀` : at)).join(newline) +
      (isEnded ? newline : '')
    const merged = merge(editedBy(), editedBy('ours'), editedBy('theirs'))
    expect(merged).toEqual({ text: editedBy('ours', 'theirs'), isClean: true })
  })
  fc.assert(property, RUNS)
})

test('an editor that changes the mark, the line endings or the last newline makes no conflict', () => {
  const form = fc.tuple(fc.constantFrom('', '\ufeff'), fc.constantFrom('\n', '\r\n'), fc.boolean())
  const saved = (lines: string, [mark, newline, isEnded]: [string, string, boolean]) =>
    mark + lines.split(' ').join(newline) + (isEnded ? newline : '')
  const property = fc.property(form, form, (old, fresh) => {
    const [base, resaved, edited] = [
      saved('a b c d e', old),
      saved('a b 三 d e', fresh),
      saved('α b c d e ж', old),
    ]
    const merged = { text: saved('α b 三 d e ж', fresh), isClean: true }
    expect([merge(base, resaved, edited), merge(base, edited, resaved)]).toEqual([merged, merged])
  })
  fc.assert(property, RUNS)
})

test('no merge loses a line that either side added, or joins it to another', () => {
  const property = fc.property(texts, texts, texts, (base, ours, theirs) => {
    const linesIn = (text: string) => text.replaceAll('\ufeff', '').split(/\r?\n/)
    const added = [ours, theirs].flatMap(linesIn).filter((line) => line && !linesIn(base).includes(line))
    expect(linesIn(merge(base, ours, theirs).text)).toEqual(expect.arrayContaining(added))
  })
  fc.assert(property, RUNS)
})

test('a conflict shows both sides, with the line endings of the text', () => {
  expect(merge('a\r\nb', 'a\r\nx', 'a\r\ny')).toEqual({
    text: 'a\r\n<<<<<<< ours\r\nx\r\n=======\r\ny\r\n>>>>>>> theirs\r\n',
    isClean: false,
  })
})

test('the edits between two texts turn one into the other, and split no emoji', () => {
  const property = fc.property(texts, texts, (before, after) => {
    const document = new Y.Doc()
    editTo(document, before, 'first')
    editTo(document, after, 'second')
    const received = documentFrom(stateOfDocument(document))
    expect([textIn(document), received && textIn(received)]).toEqual([after, after])
  })
  fc.assert(property, RUNS)
})

test('edits touch only what changed, until there are too many to look for', () => {
  expect(editsBetween('a\nbc\n', 'a\nbxc\n').filter((edit) => !('retain' in edit))).toEqual([{ insert: 'x' }])
  expect(editsBetween('a\n'.repeat(1100), 'b\n'.repeat(1100))).toHaveLength(3)
})

test('text is what comes back as the same bytes', () => {
  const bytes = [Buffer.from('\ufeffa\r\n'), Buffer.from('a\0'), Buffer.of(0xe9)]
  expect(bytes.map(textOf)).toEqual(['\ufeffa\r\n', undefined, undefined])
})
