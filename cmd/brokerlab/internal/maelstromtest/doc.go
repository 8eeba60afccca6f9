// Package maelstromtest holds the tests that play Maelstrom's side of its kafka workload against real
// `brokerlab maelstrom` processes, and judge what the clients saw with the lab's checkers.
package maelstromtest
