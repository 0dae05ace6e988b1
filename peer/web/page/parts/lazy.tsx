import type { ComponentType } from 'preact'
import { MeshError } from '../../../../src/errors.ts'
import { useLoaded } from '../live.ts'
import { Pending } from './notices.tsx'

export const notLoaded = () =>
  new MeshError('unreachable', 'a part of this page could not be loaded', 'Reload the page.')

/** A component whose code is fetched when it is first shown. */
export function lazy<Props extends object>(load: () => Promise<ComponentType<Props>>): ComponentType<Props> {
  return (props) => {
    const { data: Loaded, error } = useLoaded(
      () => load().catch(() => Promise.reject(notLoaded())),
      '',
      false,
    )
    return Loaded ? <Loaded {...props} /> : <Pending error={error} />
  }
}
