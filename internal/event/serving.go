package event

import "slices"

// Electable lists the brokers that could be elected while the partition has no leader. lastLeader holds the last
// known leader, if there was one.
func (e PartitionChanged) Electable(lastLeader []int32, uncleanElections bool) []int32 {
	switch {
	case uncleanElections:
		return e.Replicas
	case len(e.ISR)+len(e.ELR) == 0:
		return lastLeader
	}
	return slices.Concat(e.ISR, e.ELR)
}

// LacksReplicas reports whether too few replicas live for an acks=all write. As in Kafka, min.insync.replicas asks
// for no more of them than there are.
func (e PartitionChanged) LacksReplicas(minISR int, isDead func(broker int32) bool) bool {
	return len(slices.DeleteFunc(slices.Clone(e.Replicas), isDead)) < min(minISR, len(e.Replicas))
}
