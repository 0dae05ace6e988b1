import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: { include: ['test/faults/*.faults.ts'], testTimeout: 0, hookTimeout: 60_000 },
})
