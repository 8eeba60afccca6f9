package consoletools

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
)

// The offsets by which Kafka's protocol asks for the ends of a log.
const (
	logEnd   = -1
	logStart = -2
)

func (r *receiver) fetchOptions(p *connect.Properties) []kgo.Opt {
	reset := connect.Choose(p, "auto.offset.reset", "latest", map[string]kgo.Offset{
		"earliest": kgo.NewOffset().AtStart(), "latest": kgo.NewOffset().AtEnd(), "none": kgo.NewOffset().AtCommitted(),
	})
	r.pollRecords = max(p.Int("max.poll.records", 500), 1)
	r.readCommitted = connect.Choose(p, "isolation.level", "read_uncommitted", map[string]bool{"read_uncommitted": false, "read_committed": true})
	options := []kgo.Opt{
		kgo.ClientID(p.Text("client.id", "console-consumer")),
		kgo.MetadataMinAge(metadataPause),
		kgo.ConsumeStartOffset(reset),
		kgo.ConsumeResetOffset(reset),
		kgo.Rack(p.Text("client.rack", "")),
		kgo.FetchMaxWait(p.Millis("fetch.max.wait.ms", 500)),
		kgo.FetchMinBytes(int32(p.Int("fetch.min.bytes", 1))),
		kgo.FetchMaxBytes(int32(p.Int("fetch.max.bytes", 50<<20))),
		kgo.FetchMaxPartitionBytes(int32(p.Int("max.partition.fetch.bytes", 1<<20))),
	}
	if r.readCommitted {
		options = append(options, kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	}
	if p.Bool("allow.auto.create.topics", true) {
		options = append(options, kgo.AllowAutoTopicCreation())
	}
	return options
}

func (r *receiver) groupOptions(p *connect.Properties) []kgo.Opt {
	// As in Kafka, a group that nobody named leaves no offsets behind.
	r.commits = p.Bool("enable.auto.commit", p.Has("group.id"))
	options := append(protocolOptions(p),
		kgo.ConsumerGroup(p.Text("group.id", fmt.Sprint("console-consumer-", rand.IntN(100000)))),
		kgo.RebalanceTimeout(p.Millis("max.poll.interval.ms", 300000)),
		kgo.BlockRebalanceOnPoll(),
	)
	if id := p.Text("group.instance.id", ""); id != "" {
		options = append(options, kgo.InstanceID(id))
	}
	if !r.commits {
		return append(options, kgo.DisableAutoCommit())
	}
	return append(options, kgo.AutoCommitMarks(), kgo.AutoCommitInterval(p.Millis("auto.commit.interval.ms", 5000)), kgo.AdjustFetchOffsetsFn(r.commitStarts))
}

func protocolOptions(p *connect.Properties) []kgo.Opt {
	if connect.Choose(p, "group.protocol", "classic", map[string]bool{"classic": false, "consumer": true}) {
		assignors := map[string]kgo.GroupBalancer{"uniform": kgo.CooperativeStickyBalancer(), "range": kgo.RangeBalancer()}
		return []kgo.Opt{kgo.ServerSideBalancer(), kgo.Balancers(connect.Choose(p, "group.remote.assignor", "uniform", assignors))}
	}
	assignors := map[string]kgo.GroupBalancer{
		"RangeAssignor": kgo.RangeBalancer(), "RoundRobinAssignor": kgo.RoundRobinBalancer(),
		"StickyAssignor": kgo.StickyBalancer(), "CooperativeStickyAssignor": kgo.CooperativeStickyBalancer(),
	}
	var balancers []kgo.GroupBalancer
	for class := range strings.SplitSeq(p.Text("partition.assignment.strategy", "RangeAssignor,CooperativeStickyAssignor"), ",") {
		balancer, ok := assignors[simpleName(strings.TrimSpace(class))]
		if !ok {
			p.Refusef("partition.assignment.strategy=%.100s is not supported: use %s", class, strings.Join(slices.Sorted(maps.Keys(assignors)), ", "))
		}
		balancers = append(balancers, balancer)
	}
	return []kgo.Opt{
		kgo.Balancers(balancers...),
		kgo.SessionTimeout(p.Millis("session.timeout.ms", 45000)),
		kgo.HeartbeatInterval(p.Millis("heartbeat.interval.ms", 3000)),
	}
}

// commitStarts commits where the group starts in each partition for which it has no offset. Kafka's consumer commits
// its position everywhere, and kgo only where it has read: without this, a group that stopped before a partition's
// first record would skip what came while it was away. A partition that cannot be listed now is left to kgo.
func (r *receiver) commitStarts(ctx context.Context, assigned map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	select {
	case <-r.connected:
	case <-ctx.Done():
		return assigned, nil
	}
	starts := map[string]map[int32]kgo.EpochOffset{}
	for topic, partitions := range assigned {
		var listed kadm.ListedOffsets
		for partition, offset := range partitions {
			end := offset.EpochOffset().Offset
			if end != logStart && end != logEnd {
				continue
			}
			if listed == nil {
				listed, starts[topic] = r.listOffsets(ctx, topic, end), map[int32]kgo.EpochOffset{}
			}
			if found, ok := listed.Lookup(topic, partition); ok && found.Err == nil {
				partitions[partition] = kgo.NewOffset().At(found.Offset)
				starts[topic][partition] = kgo.EpochOffset{Epoch: -1, Offset: found.Offset}
			}
		}
	}
	if len(starts) > 0 {
		r.client.CommitOffsetsSync(ctx, starts, nil)
	}
	return assigned, nil
}

// listOffsets finds one end of as many of a topic's partitions as it can.
func (r *receiver) listOffsets(ctx context.Context, topic string, end int64) kadm.ListedOffsets {
	admin := kadm.NewClient(r.client)
	list := admin.ListEndOffsets
	if end == logStart {
		list = admin.ListStartOffsets
	} else if r.readCommitted {
		list = admin.ListCommittedOffsets
	}
	listed, _ := list(ctx, topic)
	return listed
}
