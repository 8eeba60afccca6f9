// Package reassign proposes where partitions should live, works out which replicas to throttle while they move, and
// reads and writes Kafka's JSON files for reassignments and elections. Only InProgress talks to a cluster.
package reassign

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// AnyLogDir leaves the choice of a replica's folder to its broker.
const AnyLogDir = "any"

// Partition names one partition of a topic.
type Partition struct {
	Topic string
	Index int32
}

func (p Partition) String() string { return fmt.Sprint(p.Topic, "-", p.Index) }

// Sorted returns a map's partitions by topic and index.
func Sorted[V any](byPartition map[Partition]V) []Partition {
	return slices.SortedFunc(maps.Keys(byPartition), func(a, b Partition) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Index, b.Index))
	})
}

// Assignment gives each partition its brokers, the preferred leader first.
type Assignment map[Partition][]int32

// Topics returns the assignment's topics, sorted.
func (a Assignment) Topics() (topics []string) {
	for _, partition := range Sorted(a) {
		topics = append(topics, partition.Topic)
	}
	return slices.Compact(topics)
}

// Brokers returns the brokers that hold a replica, sorted.
func (a Assignment) Brokers() []int32 {
	brokers := slices.Concat(slices.Collect(maps.Values(a))...)
	slices.Sort(brokers)
	return slices.Compact(brokers)
}

// JSON is the assignment as a reassignment file of one line.
func (a Assignment) JSON() string {
	version := 1
	file := partitionsFile{Version: &version, Partitions: []entry{}}
	for _, partition := range Sorted(a) {
		anywhere := slices.Repeat([]string{AnyLogDir}, len(a[partition]))
		file.Partitions = append(file.Partitions, entry{partition.Topic, &partition.Index, a[partition], anywhere})
	}
	text, _ := json.Marshal(file) // Strings and numbers always encode.
	return string(text)
}

// Placement asks for one replica to be kept in a named folder of its broker.
type Placement struct {
	Partition Partition
	Broker    int32
	LogDir    string
}

// Plan is the content of a reassignment file.
type Plan struct {
	Assignment Assignment
	Placements []Placement
}
