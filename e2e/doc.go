// Package e2e tests yarnshim under real NodeManagers. It holds only tests: see docs/testing.md.
package e2e
