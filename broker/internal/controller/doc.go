// Package controller makes the cluster's decisions as Kafka's KRaft controller does: which brokers are alive, which
// topics exist, and who leads each partition.
//
// Brokers register, and then send heartbeats. One that is silent for broker.session.timeout.ms is fenced: it leaves
// every ISR, and each partition that it led gets a new leader under a higher leader epoch. The controller never sees a
// partition's records. It trusts the ISR, which the leader keeps true by asking for each change with AlterPartition.
//
// The rules are methods of state, which does no I/O: each takes a request and yields decisions and an answer.
// Controller puts the decisions through the quorum, as one entry, and holds the answer until they commit. An
// [Operation] is one such method and a function that words a refusal of it. Only the quorum's leader is active. The
// others are standbys, which answer NOT_CONTROLLER.
package controller
