import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: { include: ['test/net/lab/*.lab.ts'], testTimeout: 120_000, hookTimeout: 60_000, maxWorkers: 2 },
})
