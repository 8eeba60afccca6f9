// Package replica keeps a broker's partitions in step with the cluster: it leads some, follows the leaders of the rest,
// and serves appends and reads on them.
//
// One replica of a partition leads. The others follow it by sending Fetch, as consumers do, and the offset that a
// follower asks for tells the leader how much it holds. The in-sync replicas (ISR) are those that have caught up within
// replica.lag.time.max.ms. The high watermark is the least log end among them. Records below it are committed: an
// acks=all write is answered, consumers may read it, and any member of the ISR can lead without losing it.
//
//	leader    0 1 2 3 4    With all three in the ISR the high watermark is 2.
//	follower  0 1 2 3      Once the controller has agreed to drop the last, it is 4.
//	follower  0 1
//
// Each leadership has an epoch, which its batches carry. After an election, a follower finds by epochs where its log
// parts from the new leader's, and cuts off the rest.
//
// A [Manager] holds a broker's partitions. A Partition has a leadership or a following, by its role. A fetcher copies
// all that this broker follows from one leader, and a session is the leader's memory of one fetcher or consumer
// (KIP-227).
package replica
