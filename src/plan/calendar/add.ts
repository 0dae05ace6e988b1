import { access, constants, realpath } from 'node:fs/promises'
import { MeshError } from '../../errors.ts'
import { isExecutable, writePieces } from '../../files/local-file.ts'
import { statOf } from '../../files/local-folder.ts'
import { blamingPath } from '../../store/files.ts'
import { Turns } from '../../turns.ts'
import { calendarBytes } from './read.ts'
import { receiptCalendar, receiptEvent, uidLine, type Appointment } from './receipt.ts'
import { notACalendar } from './refusals.ts'

const turns = new Turns()

/** The file's bytes with the event before its last END:VCALENDAR, or nothing if it has the event. */
function withEvent(path: string, bytes: Buffer, appointment: Appointment): Uint8Array[] | undefined {
  // One character for each byte, whatever the encoding.
  const text = bytes.toString('latin1')
  if (/^(\xef\xbb\xbf)?\s*$/.test(text)) return [Buffer.from(receiptCalendar(appointment))]
  const [, lineEnd] = /^(?:\xef\xbb\xbf)?BEGIN:VCALENDAR[ \t]*(\r\n|\r|\n)/im.exec(text) ?? []
  if (!lineEnd) throw notACalendar(path, bytes)
  const end = [...text.matchAll(/^END:VCALENDAR[ \t]*$/gim)].at(-1)?.index
  if (end === undefined || /^BEGIN:/im.test(text.slice(end)))
    throw new MeshError(
      'bad_calendar',
      `${path} is cut short: it does not end with END:VCALENDAR`,
      'Export it again, or name a new file.',
    )
  const uids = text.match(/^UID:.*(?:[\r\n]+[ \t].*)*/gim) ?? []
  if (uids.some((uid) => uid.replace(/[\r\n]+[ \t]/g, '').trimEnd() === uidLine(appointment)))
    return undefined
  const event = Buffer.from(receiptEvent(appointment).join(lineEnd) + lineEnd)
  return [bytes.subarray(0, end), event, bytes.subarray(end)]
}

async function add(path: string, appointment: Appointment): Promise<'added' | 'present'> {
  // A link stays a link: it is the file behind it that is replaced.
  const file = statOf(path) ? await realpath(path) : path
  const before = statOf(file)
  const pieces = withEvent(path, before ? await calendarBytes(path) : Buffer.alloc(0), appointment)
  if (!pieces) return 'present'
  if (before) await access(file, constants.W_OK)
  await writePieces(file, pieces, before !== undefined && isExecutable(before), before)
  return 'added'
}

/** Adds the event once, and makes the file if need be. After a crash the file is either as it was or has the whole event. */
export const addToCalendar = (path: string, appointment: Appointment) =>
  turns.take(() =>
    add(path, appointment).catch((error: unknown) => {
      throw blamingPath(path, error)
    }),
  )
