// Package placement says where Kafka keeps a coordinator's state. Brokers and checkers must agree on it.
package placement

import "unicode/utf16"

// OffsetsTopic holds the state and the offsets of groups.
const OffsetsTopic = "__consumer_offsets"

// TransactionsTopic holds the state of transactions.
const TransactionsTopic = "__transaction_state"

// IsInternal reports whether a topic is one of those two.
func IsInternal(topic string) bool { return topic == OffsetsTopic || topic == TransactionsTopic }

// PartitionFor is where Kafka keeps a key: Java's hash of the string, made positive, modulo the partitions.
func PartitionFor(key string, partitions int) int32 {
	hash := JavaHash(key)
	// The most negative hash has no positive twin, and counts as 0.
	return max(hash, -hash, 0) % int32(partitions)
}

// JavaHash is String.hashCode.
func JavaHash(text string) (hash int32) {
	for _, unit := range utf16.Encode([]rune(text)) {
		hash = 31*hash + int32(unit)
	}
	return hash
}
