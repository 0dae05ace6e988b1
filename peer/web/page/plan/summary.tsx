import type { PlanNeed, PlanSummary } from '../../../../src/api/plan-results.ts'
import { Icon } from '../parts/icon.tsx'
import { Badge, Provisional, Words } from '../parts/text.tsx'
import { hrefOf } from '../route.ts'

const TURNS: Record<PlanNeed, string> = {
  start: 'start it',
  answer: 'say when you are free',
  approve: 'approve or decline',
  receipt: 'get the event',
}

export const PlanRows = ({ plans }: { plans: readonly PlanSummary[] }) => (
  <ul class="box listing">
    {plans.map(({ id, goal, status, needs, settled }) => (
      <li key={id}>
        <a class="row" href={hrefOf({ view: 'plans', subject: id })}>
          <Icon name="plans" />
          <strong>
            <Words text={goal} />
          </strong>
          {needs && <Badge tone="accent">{TURNS[needs]}</Badge>}
          <Provisional settled={settled} />
          <span class="aside">{status}</span>
        </a>
      </li>
    ))}
  </ul>
)
