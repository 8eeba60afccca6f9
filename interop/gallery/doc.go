// Package gallery holds small services that each have one bug, and a mended twin under --mended. Its tests put them
// through brokerlab test.
package gallery
