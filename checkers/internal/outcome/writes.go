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
	waits, acks := map[event.TopicPartition][]wait{}, map[event.TopicPartition][]time.Duration{}
	for _, s := range run.Sends {
		if s.Client.Lab {
			continue
		}
		tp := event.TopicPartition{Topic: s.Invoke.Topic, Partition: noPartition}
		w, own := wait{from: s.Sent, client: s.Client.Name, failed: s.Outcome() != history.OK}, at(tp.Topic)
		if s.Done != nil {
			w.to, tp.Partition = s.Done.Time, max(s.Done.Partition, noPartition)
		} else {
			w.to = max(s.Sent, min(run.Account.Node(w.client).EndAfter(s.Sent), run.End))
		}
		if only[tp.Topic] {
			tp.Partition = 0
		}
		if waits[tp] = append(waits[tp], w); w.failed {
			own.failed++
			continue
		}
		if acks[tp] = append(acks[tp], w.to); w.from >= 0 {
			own.latencies = append(own.latencies, w.length())
		}
	}
	for _, tp := range slices.SortedFunc(maps.Keys(waits), event.TopicPartition.Compare) {
		progress := acks[tp]
		if tp.Partition == noPartition {
			progress = acksIn(tp.Topic, acks)
		}
		slices.Sort(progress)
		at(tp.Topic).find(tp, waits[tp], progress)
	}
	for _, topic := range slices.Sorted(maps.Keys(ofTopic)) {
		slices.Sort(ofTopic[topic].latencies)
		all = append(all, ofTopic[topic])
	}
	return all
}

func acksIn(topic string, acks map[event.TopicPartition][]time.Duration) (all []time.Duration) {
	for tp, times := range acks {
		if tp.Topic == topic {
			all = append(all, times...)
		}
	}
	return all
}
