import { MeshError } from '../../errors.ts'
import { MAX_LISTED_FILES, MAX_LISTING_BYTES } from '../../limits.ts'
import { authorOf } from '../../room/fold.ts'
import { utteranceOf } from '../../room/performatives.ts'
import type { Call, Handlers } from '../call.ts'
import { pagesOf } from '../pages.ts'
import { sightIn, viewIn } from '../plans/sight.ts'
import { CARDS_AT_ONCE, type pageSpecs, type Some } from '../specs/page.ts'
import { escalationView, questionView } from '../views/attention.ts'
import { boardOf } from '../views/board.ts'
import { loggedIn } from '../views/entries.ts'
import { listingOf } from '../views/folder.ts'
import { Inbox } from '../views/inbox.ts'
import { roomView, roomViews } from '../views/people.ts'
import { planSummary } from '../views/plans.ts'
import { statusOf } from '../views/status.ts'
import { taskView } from '../views/tasks.ts'
import { withLiveFile } from './editing.ts'
import { emitContent } from './files.ts'
import { reserveGuest } from './plan-guests.ts'

const NONE = { shown: [], total: 0 }

function some<T, View>(all: readonly T[], view: (one: T) => View, most = CARDS_AT_ONCE): Some<View> {
  return { shown: all.slice(0, most).map(view), total: all.length }
}

/** Not through `call.me`, which would bring a participant into a room that its page only shows. */
function dueIn(call: Call) {
  const member = call.isRoomless ? undefined : call.room.memberCalled(call.name)
  const inbox = member && !member.removed ? new Inbox(call.room, call.view, member) : undefined
  return {
    name: member?.name ?? call.name,
    inbox,
    plans: call.peer.desk.rooms.map((room) => planSummary(sightIn(room))).filter(({ needs }) => needs),
  }
}

function firstViewOf(call: Call): string {
  if (!call.isRoomless) return `/${encodeURIComponent(roomView(call.peer, call.room).name)}`
  return call.peer.desk.rooms.length > 0 ? '/-/plans' : ''
}

export const pageHandlers: Handlers<keyof typeof pageSpecs | 'plan.guest'> = {
  async ui({ stop, stopGuests, listen, url }, call) {
    const { participants, guests } = pagesOf(call.peer)
    if (!stop && !stopGuests) {
      const { name } = call
      return {
        ...(await participants.linkFor({ listen, url }, () => ({ as: name }), firstViewOf(call))),
        name,
      }
    }
    if (listen ?? url)
      throw new MeshError('usage', 'stopping takes no address', 'For example: mesh ui --stop')
    await Promise.all([stop && participants.shut(), stopGuests && guests.shut()])
    return { url: null, stopped: [...(stop ? ['participants'] : []), ...(stopGuests ? ['guests'] : [])] }
  },

  async 'plan.guest'({ name, listen, url }, call) {
    const { room } = call
    const bearerOf = async () => ({
      as: call.name,
      guest: { plan: room.id, seat: (await reserveGuest(call, name)).guest },
    })
    return {
      ...(await pagesOf(call.peer).guests.linkFor({ listen, url }, bearerOf)),
      name,
      plan: viewIn(room),
    }
  },

  'page.overview'(_, call) {
    const { name, inbox, plans } = dueIn(call)
    const room = call.isRoomless ? undefined : call.room
    const lists = inbox ? [inbox.verdicts, inbox.questions, inbox.escalations, inbox.newsGroups] : []
    return {
      name,
      rooms: roomViews(call.peer),
      status: room ? statusOf(call.peer, room) : null,
      needs: lists.reduce((count, { length }) => count + length, plans.length),
      nowMs: room?.nowMs ?? Date.now(),
    }
  },

  'page.board': boardOf,

  'page.needs'(_, call) {
    const { inbox, plans: due } = dueIn(call)
    const plans = some(due, (plan) => plan)
    if (!inbox) return { plans, verdicts: NONE, questions: NONE, escalations: NONE, news: NONE }
    const { room, view } = call
    return {
      plans,
      verdicts: some(inbox.verdicts, (task) => taskView(room, view, task)),
      questions: some(inbox.questions, (question) => questionView(room, view, question)),
      escalations: some(inbox.escalations, (escalation) => escalationView(room, view, escalation)),
      news: some(inbox.newsGroups.reverse(), (group) => inbox.newsItem(group)),
    }
  },

  async 'page.evidence'({ delivery, name }, call, emit) {
    const hint = 'List the deliveries with: mesh show <ref>'
    const { entry } = loggedIn(call.room, await call.entryId(delivery, 'unknown_entry', hint))
    const said = utteranceOf(entry)
    const evidence = said.kind === 'deliver' ? said.body.evidence : undefined
    if (!evidence) throw new MeshError('no_evidence', `${delivery} is no delivery with files`, hint)
    const share = call.peer.shareOf(call.room)
    const author = authorOf(call.view, entry)
    if (evidence.size <= MAX_LISTING_BYTES) await share.open({ content: evidence, author })
    const listing = share.copier.listing(evidence)
    if (name !== undefined) {
      const file = listing.find((listed) => listed.name === name)
      if (!file) throw new MeshError('no_evidence', `the delivery has no file ${name}`, hint)
      await emitContent(await share.open({ content: file.content, author }), call, emit)
    }
    return { files: some(listing, ({ name, content }) => ({ name, size: content.size }), MAX_LISTED_FILES) }
  },

  'page.files': listingOf,

  'page.text': ({ path }, call) =>
    withLiveFile(call, path, async (file) => ({
      path: file.name,
      text: (await import('../../files/document.ts')).TEXT_NAME,
      readOnly: !file.mayEdit(call.me.id),
    })),
}
