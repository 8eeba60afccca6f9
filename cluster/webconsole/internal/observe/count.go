package observe

import (
	"maps"
	"slices"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/labtag"
)

// flow is how much moved through a topic.
type flow struct {
	recordsIn, recordsCommitted int64
	labtag.Traffic
}

func (f flow) plus(g flow) flow {
	return flow{f.recordsIn + g.recordsIn, f.recordsCommitted + g.recordsCommitted, addTraffic(f.Traffic, g.Traffic)}
}

func addTraffic(a, b labtag.Traffic) labtag.Traffic {
	return labtag.Traffic{BytesIn: a.BytesIn + b.BytesIn, BytesOut: a.BytesOut + b.BytesOut}
}

// counters is a broker's last reading.
type counters struct {
	epoch   int64
	traffic map[event.TopicPartition]labtag.Traffic
}

// count adds what moved between two polls to the next sample, and gives each of the state's topics its traffic.
func (m *meter) count(s, last *State, reports map[int32]*report) {
	if m.pending == nil {
		m.pending, m.readings = map[string]flow{}, map[int32]counters{}
	}
	moved := m.countTraffic(s, last, reports)
	for i := range s.Topics {
		t := &s.Topics[i]
		earlier := t.earlier(last)
		if t.Traffic = moved[t.Name]; earlier != nil {
			t.Traffic = addTraffic(t.Traffic, earlier.Traffic)
		}
		m.add(t.Name, flow{recordsIn: recordsIn(t, earlier, last.ClusterID != "")})
	}
	for _, g := range s.Groups {
		if old := last.Group(g.Name); old != nil {
			m.countCommits(g.Offsets, old.Offsets)
		}
	}
}

func (m *meter) add(topic string, f flow) {
	if f != (flow{}) {
		m.pending[topic] = m.pending[topic].plus(f)
	}
}

// recordsIn counts a partition from 0 only if it was created while the observer was watching.
func recordsIn(t, earlier *Topic, watching bool) (records int64) {
	for i := range t.Partitions {
		p, old := &t.Partitions[i], earlier.Partition(int32(i))
		switch {
		case old == nil && !watching, old != nil && old.counted == Unknown:
			p.counted = p.End
			continue
		case old != nil:
			p.counted = old.counted
		}
		if p.End != Unknown {
			records += max(p.End-p.counted, 0) // An unclean election can lower the end.
			p.counted = p.End
		}
	}
	return records
}

// countCommits leaves out a first commit, which does not say where the group began.
func (m *meter) countCommits(offsets, earlier []Offset) {
	for _, o := range offsets {
		if i, found := slices.BinarySearchFunc(earlier, o, compareOffsets); found && earlier[i].Committed != Unknown {
			m.add(o.Topic, flow{recordsCommitted: max(o.Committed-earlier[i].Committed, 0)})
		}
	}
}

// countTraffic returns each topic's bytes since the last readings. A counter starts afresh with its broker or replica.
func (m *meter) countTraffic(s, last *State, reports map[int32]*report) map[string]labtag.Traffic {
	moved := map[string]labtag.Traffic{}
	maps.DeleteFunc(m.readings, func(id int32, _ counters) bool { return s.Broker(id) == nil })
	for id, r := range reports {
		if r.logs == nil || r.BrokerEpoch == Unknown {
			continue
		}
		before, read := m.readings[id]
		// A broker may hold a topic that the metadata has yet to show. Its bytes are counted once it does.
		maps.DeleteFunc(r.logs.traffic, func(name event.TopicPartition, _ labtag.Traffic) bool { return s.Topic(name.Topic) == nil })
		for name, now := range r.logs.traffic {
			old := before.traffic[name]
			if before.epoch == r.BrokerEpoch && s.Topic(name.Topic).earlier(last) != nil && now.BytesIn >= old.BytesIn && now.BytesOut >= old.BytesOut {
				now = labtag.Traffic{BytesIn: now.BytesIn - old.BytesIn, BytesOut: now.BytesOut - old.BytesOut}
			}
			moved[name.Topic] = addTraffic(moved[name.Topic], now)
			if read { // A first reading covers an unknown time, so it makes no rate.
				m.add(name.Topic, flow{Traffic: now})
			}
		}
		m.readings[id] = counters{r.BrokerEpoch, r.logs.traffic}
	}
	return moved
}
