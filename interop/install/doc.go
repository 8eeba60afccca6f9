// Package install tests the ways in which brokerlab reaches a machine that has no checkout: go install, and the
// archives of make dist.
package install
