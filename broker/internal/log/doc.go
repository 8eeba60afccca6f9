// Package log keeps a broker's partitions on disk, in Kafka's own files.
//
// A partition's log is a folder of segments. Each is a file of record batches, as producers sent them, and is named for
// its first offset. Sparse indexes find an offset or a time in it. Only the last segment is appended to, and appends
// are not synced: Kafka counts on replicas, not on the disk. Retention removes old segments, and compaction rewrites
// them to keep the last record of each key.
//
//	start offset <= last stable offset <= high watermark <= end offset
//
// Consumers read up to the high watermark, or under read_committed up to the last stable offset. Followers read to the
// end.
//
// Crash safety rests on two rules. A producer snapshot at an offset is written only once the batches, index entries,
// aborted transactions, leader epochs and file names below it are durable, and is removed, durably, before any of them
// changes: so recovery trusts what lies below a snapshot and checks the rest. And each segment is named for the offset
// where the one before it ends: so recovery can tell a lost tail from a gap in the offsets. Compaction keeps both: it
// replaces whole segments, with their indexes, in one step, and keeps the header of the last batch. Retention removes
// segments one at a time from the front, each after a durable snapshot at its end.
//
// A disk error ends the node, as it does in Kafka with one log directory. Refusals wrap a *kerr.Error.
package log
