package outcome

import (
	"maps"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/event"
)

// writes is how the workload's sends to one topic fared.
type writes struct {
	topic                  string
	lost, repeated, failed int
	// latencies are sorted.
	latencies []time.Duration
	stalls
}

// noPartition stands for whichever a send would have gone to, if the history does not say. Any acknowledgement in the
// topic ends a stall of it.
const noPartition = -1

func measureWrites(run *facts.Run, found Anomalies) (all []*writes) {
	ofTopic, only := map[string]*writes{}, map[string]bool{}
	at := func(topic string) *writes {
		if ofTopic[topic] == nil {
			ofTopic[topic] = &writes{topic: topic, lost: found.Lost[topic], repeated: found.Repeated[topic]}
		}
		return ofTopic[topic]
	}
	for _, t := range run.Header.Topics {
		at(t.Name)
		only[t.Name] = t.Partitions == 1
	}
	for _, p := range run.Partitions {
		at(p.Topic)
	}
	sends := map[event.TopicPartition][]*facts.Send{}
	for _, s := range run.Sends {
		if s.Client.Lab {
			continue
		}
		tp := event.TopicPartition{Topic: s.Invoke.Topic, Partition: noPartition}
		if only[tp.Topic] {
			tp.Partition = 0
		} else if s.Done != nil {
			tp.Partition = max(s.Done.Partition, noPartition)
		}
		sends[tp] = append(sends[tp], s)
	}
	// The waits of one partition at a time are a small part of a long history's.
	for _, tp := range slices.SortedFunc(maps.Keys(sends), event.TopicPartition.Compare) {
		own := at(tp.Topic)
		own.find(tp, own.count(run, sends[tp]), acksThatEndStalls(tp, sends))
	}
	for _, topic := range slices.Sorted(maps.Keys(ofTopic)) {
		slices.Sort(ofTopic[topic].latencies)
		all = append(all, ofTopic[topic])
	}
	return all
}

// count adds some sends to the topic's figures, and returns how long each waited.
func (w *writes) count(run *facts.Run, sends []*facts.Send) []wait {
	waits := make([]wait, len(sends))
	w.latencies = slices.Grow(w.latencies, len(sends))
	for i, s := range sends {
		one := wait{from: s.Sent, client: s.Client.Name, failed: s.Outcome() != history.OK}
		if s.Done != nil {
			one.to = s.Done.Time
		} else {
			one.to = max(s.Sent, min(run.Account.Node(one.client).EndAfter(s.Sent), run.End))
		}
		if waits[i] = one; one.failed {
			w.failed++
		} else if one.from >= 0 {
			w.latencies = append(w.latencies, one.length())
		}
	}
	return waits
}

// acksThatEndStalls gives their times in order.
func acksThatEndStalls(of event.TopicPartition, sends map[event.TopicPartition][]*facts.Send) []time.Duration {
	times := make([]time.Duration, 0, len(sends[of]))
	add := func(sends []*facts.Send) {
		for _, s := range sends {
			if s.Outcome() == history.OK {
				times = append(times, s.Done.Time)
			}
		}
	}
	if of.Partition != noPartition {
		add(sends[of])
	} else {
		for tp, others := range sends {
			if tp.Topic == of.Topic {
				add(others)
			}
		}
	}
	slices.Sort(times)
	return times
}
