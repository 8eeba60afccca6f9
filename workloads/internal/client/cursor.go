package client

import "github.com/brokerlab/brokerlab/internal/event"

// Cursor is a place in an answer. Brokers answer in the order in which they were asked, so a search that goes on from
// the last find is short however long the answer is.
type Cursor struct{ topic, partition int }

// Seek finds a partition's entry in an answer, or nil.
func Seek[T, P any](at *Cursor, wanted event.TopicPartition, topics []T, open func(*T) (name string, partitions []P), indexOf func(*P) int32) *P {
	for passed := range topics {
		t := (at.topic + passed) % len(topics)
		name, partitions := open(&topics[t])
		for passed := 0; passed < len(partitions) && name == wanted.Topic; passed++ {
			if p := (at.partition + passed) % len(partitions); indexOf(&partitions[p]) == wanted.Partition {
				*at = Cursor{t, p}
				return &partitions[p]
			}
		}
	}
	return nil
}
