// Package txn is the transaction coordinator. A transaction makes a producer's writes to many partitions, and its
// committed offsets, take effect together or not at all. It is a two-phase commit in which the coordinator's own log
// holds the decision:
//
//	Empty -> Ongoing -> PrepareCommit -> CompleteCommit
//	                 -> PrepareAbort  -> CompleteAbort
//
// Records go straight to their partitions, and the coordinator only notes which those are. EndTxn stores the decision,
// which is final once it is replicated. The coordinator then has each partition's leader append a marker, and a
// read_committed consumer waits at the transaction's first record until the marker is there. A coordinator that takes
// over sends the markers of every Prepare state again.
//
// A transactional id has one producer id and epoch at a time. InitProducerId raises the epoch and aborts what was open,
// which fences the producer before. Under KIP-890 every end of a transaction raises it too, so that a late request
// cannot pass for part of the next one.
//
// The state lives in __transaction_state, in Kafka's own records, on the runtime of the package coordinator. Each API
// has a file, which opens with its versions and any departure from Kafka.
package txn
