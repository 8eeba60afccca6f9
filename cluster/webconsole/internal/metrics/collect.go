package metrics

import "github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe"

func (out sink) cluster(s *observe.State) {
	out.flag(metadataCurrent, !s.Stale)
	var unfenced int64
	for _, b := range s.Brokers {
		id := decimal(b.ID)
		out.flag(reachable, b.Reachable, id)
		if b.Reachable {
			out.gauge(brokerBytes, b.Bytes, id)
		}
		if s.Stale {
			continue
		}
		out.flag(fenced, b.Fenced, id)
		if !b.Fenced {
			unfenced++
			out.gauge(brokerInfo, 1, id, b.Addr)
		}
	}
	if !s.Stale {
		out.gauge(brokers, unfenced)
	}
}

func (out sink) topic(t observe.Topic, staleMetadata bool) {
	out.counter(bytesIn, t.Traffic.BytesIn, t.Name)
	out.counter(bytesOut, t.Traffic.BytesOut, t.Name)
	if staleMetadata {
		return
	}
	out.gauge(partitions, int64(len(t.Partitions)), t.Name)
	for _, p := range t.Partitions {
		labels := []string{t.Name, decimal(p.Partition)}
		out.gauge(leader, int64(p.Leader), labels...)
		out.gauge(leaderEpoch, int64(p.Epoch), labels...)
		out.flag(leaderPreferred, p.Leader == p.Replicas[0], labels...)
		out.gauge(replicas, int64(len(p.Replicas)), labels...)
		out.gauge(inSync, int64(len(p.ISR)), labels...)
		out.flag(underReplicated, p.UnderReplicated(), labels...)
		if !p.Stale {
			out.gauge(currentOffset, p.End, labels...)
			out.gauge(oldestOffset, p.Start, labels...)
			out.gauge(partitionBytes, p.Bytes, labels...)
		}
	}
}

// group gives a topic's sum of lags only if it has every part, since a lag that fell would pass for a recovery.
func (out sink) group(g observe.Group) {
	out.gauge(members, int64(len(g.Members)), g.Name)
	offsets, lags, partial := map[string]int64{}, map[string]int64{}, map[string]bool{}
	for _, o := range g.Offsets {
		if o.Committed != observe.Unknown {
			out.gauge(committed, o.Committed, g.Name, o.Topic, decimal(o.Partition))
			offsets[o.Topic] += o.Committed
		}
		if o.Stale || o.Lag == observe.Unknown {
			partial[o.Topic] = true
			continue
		}
		out.gauge(lag, o.Lag, g.Name, o.Topic, decimal(o.Partition))
		lags[o.Topic] += o.Lag
	}
	for topic, sum := range offsets {
		out.gauge(committedSum, sum, g.Name, topic)
	}
	for topic, sum := range lags {
		if !partial[topic] {
			out.gauge(lagSum, sum, g.Name, topic)
		}
	}
}
