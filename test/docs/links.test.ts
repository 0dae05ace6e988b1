import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'

const pagesIn = (folder: string) =>
  readdirSync(folder)
    .filter((file) => file.endsWith('.md'))
    .map((file) => join(folder, file))

const proseOf = (page: string) => readFileSync(page, 'utf8').replace(/^ *```[^]*?^ *```/gm, '')

const linksIn = (page: string) =>
  [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
    file: path ? join(dirname(page), path) : page,
    anchor,
  }))

/** As GitHub makes them from headings. */
const anchorsIn = (page: string) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading = '']) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )

test.each([...pagesIn('.'), ...pagesIn('docs')])('each link of %s leads somewhere', (page) => {
  const broken = linksIn(page).filter(
    ({ file, anchor }) => !existsSync(file) || (anchor !== undefined && !anchorsIn(file).includes(anchor)),
  )
  expect(broken).toEqual([])
})

test("the README's table has every page of the docs", () => {
  const listed = proseOf('README.md').match(/(?<=^\| \[.*?\]\()docs\/[^)]*/gm)
  expect(listed?.sort()).toEqual(pagesIn('docs'))
})
