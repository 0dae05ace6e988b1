import { networkInterfaces } from 'node:os'

/** This machine's addresses that lead off it. An IPv6 one that needs a zone is of no use to others. */
export const outwardInterfaces = (family: 'IPv4' | 'IPv6') =>
  Object.values(networkInterfaces())
    .flatMap((faces = []) => faces)
    .filter((face) => face.family === family && !face.internal && !face.scopeid)
