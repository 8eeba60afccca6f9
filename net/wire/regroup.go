package wire

import (
	"reflect"
	"slices"
)

// Kafka keeps the parts of many requests in a table by topic and partition, and builds its answer from that. These functions
// give a message with a list of Topics, each with its Partitions, the shape that comes of it.

// Regroup gives each topic one entry.
func Regroup[Topic any](topics []Topic) []Topic {
	places := map[Entry]int{}
	merged := topics[:0]
	for _, topic := range topics {
		key := entryOf(reflect.ValueOf(topic))
		if at, seen := places[key]; seen {
			first := partitionsOf(&merged[at])
			first.Set(reflect.AppendSlice(first.Slice3(0, first.Len(), first.Len()), partitionsOf(&topic)))
		} else {
			places[key], merged = len(merged), append(merged, topic)
		}
	}
	return merged
}

// LastMentions is Regroup, but keeps only the last entry of each partition, and no topic without partitions.
func LastMentions[Topic any](topics []Topic) []Topic {
	topics = Regroup(slices.DeleteFunc(topics, func(topic Topic) bool { return partitionsOf(&topic).Len() == 0 }))
	for i := range topics {
		partitions, places := partitionsOf(&topics[i]), map[int64]int{}
		for j := range partitions.Len() {
			partition := partitions.Index(j)
			index := partition.FieldByName("Partition").Int()
			if _, seen := places[index]; !seen {
				places[index] = len(places)
			}
			partitions.Index(places[index]).Set(partition)
		}
		partitions.SetLen(len(places))
	}
	return topics
}

func partitionsOf[Topic any](topic *Topic) reflect.Value {
	return reflect.ValueOf(topic).Elem().FieldByName("Partitions")
}
