// Package group is the group coordinator. The members of a group share the partitions of some topics, so that each has
// one reader, and they commit offsets, so that the next reader of a partition knows where to begin. A rebalance is a
// change in who reads what.
//
// In the classic protocol the members do the assigning, and every one of them takes part in each rebalance:
//
//	Empty or Stable -> PreparingRebalance -> CompletingRebalance -> Stable
//	                   all send JoinGroup    the leader sends the assignment in SyncGroup
//
// Each rebalance begins a generation. A member that missed it, perhaps in a long pause, still names the old one, and
// its commits are refused. That is all the fencing there is: nothing stops it from reading.
//
// In the consumer protocol (KIP-848) the coordinator does the assigning, and members only send heartbeats. Each moves
// to its target assignment at its own pace, and has an epoch of its own in place of the generation. A partition reaches
// its new owner only once the old one has said that it gave it up, or has been removed.
//
// A group changes protocol while it runs. The first member of the consumer protocol converts it, and the coordinator then
// plays the leader for the classic members that remain. When the last member of the consumer protocol goes, it converts back.
//
// The state lives in __consumer_offsets, in Kafka's own records, on the runtime of the package coordinator. Each API
// has a file, which opens with its versions and any departure from Kafka.
package group
