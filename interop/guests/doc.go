// Package guests tests the rebalance and evict faults on the groups of other clients than franz-go.
package guests
