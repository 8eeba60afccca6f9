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

// IsLossy reports whether such an election can give up committed records.
func (e Election) IsLossy() bool { return e == ElectedUnclean || e == ElectedLastKnown }

// ShowsLogWithout reports whether an event shows that some replica of a partition lacked an offset.
func ShowsLogWithout(e Event, tp TopicPartition, offset int64) bool {
	switch e := e.(type) {
	case BecameLeader:
		return e.TopicPartition == tp && e.EndOffset <= offset
	case LogRecovered:
		return e.TopicPartition == tp && e.EndOffset <= offset
	case LogTruncated:
		return e.TopicPartition == tp && e.To <= offset && offset < e.From
	}
	return false
}
