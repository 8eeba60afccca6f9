//go:build javaclient

package javaclient

import (
	"slices"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/workloads"
)

// Both protocols get a session of 10 s. Frequent heartbeats keep their phase out of the time to take over.
var (
	groupSettings = map[string]string{
		"group.consumer.session.timeout.ms": "10000", "group.consumer.min.session.timeout.ms": "10000",
		"group.consumer.heartbeat.interval.ms": "500", "group.consumer.min.heartbeat.interval.ms": "500",
	}
	protocols = []map[string]string{
		{"group.protocol": "classic", "session.timeout.ms": "10000", "heartbeat.interval.ms": "500"},
		{"group.protocol": "consumer"},
	}
)

// killAfter is how long after one of its automatic commits a member is killed.
const killAfter = 3 * time.Second

// pair is a group of two members, each with one partition, of which the first is to be killed.
type pair struct {
	name             string
	victim, survivor client
	partition        int32
	// offset is the latest that the victim was seen to commit, and commits is when each new one was seen.
	offset  int64
	commits []time.Time
	killed  time.Time
}

func TestLabClientBehavesAsJavas(t *testing.T) {
	k := startKafka(t, groupSettings)
	t.Run("killed member", func(t *testing.T) { killedMember(t, k) })
	t.Run("frozen follower", func(t *testing.T) { frozenFollower(t, k) })
	t.Run("killed leader", func(t *testing.T) { killedLeader(t, k) })
}

func killedMember(t *testing.T, k *kafka) {
	const topic = "shared"
	k.createTopic(t, topic, []int32{1, 2, 3}, []int32{2, 3, 1})
	var pairs []*pair
	for _, config := range protocols {
		for _, side := range sides {
			name := side.name + "-" + config["group.protocol"]
			pairs = append(pairs, &pair{name: name, victim: side.consume(t, k, topic, name, config), survivor: side.consume(t, k, topic, name, config)})
		}
	}
	for _, p := range pairs {
		await(t, p.name+" to share the topic", func() bool { return p.shares(t, k) })
	}
	for partition := range int32(2) {
		startLabProducer(t, k, workloads.ProducerSpec{Destinations: []workloads.Destination{{Topic: topic, Partition: &partition}}, Rate: rate})
	}
	for _, p := range pairs {
		await(t, p.name+" to read", func() bool { return len(p.victim.saw(consumed)) > 0 })
		p.partition = p.victim.saw(consumed)[0].Partition
	}
	await(t, "the kills", func() bool {
		for _, p := range pairs {
			p.killWhenDue(t, k, topic)
		}
		return !slices.ContainsFunc(pairs, func(p *pair) bool { return p.killed.IsZero() })
	})
	for i, config := range protocols {
		var interval, takeover, redelivered, skipped figures
		for j, p := range pairs[i*len(sides):][:len(sides)] {
			read := p.victim.saw(consumed)
			last, first := read[len(read)-1], p.awaitTakeover(t)
			interval[j] = p.commits[2].Sub(p.commits[1]).Round(time.Millisecond).Seconds()
			takeover[j] = float64(first.UnixMilli-p.killed.UnixMilli()) / 1000
			redelivered[j], skipped[j] = float64(max(0, last.Offset+1-first.Offset)), float64(max(0, first.Offset-last.Offset-1))
		}
		protocol := config["group.protocol"] + ": "
		interval.agree(t, protocol+"between commits, s", 0.5)
		takeover.agree(t, protocol+"to take over, s", 1.5)
		redelivered.agree(t, protocol+"redelivered", 0.5*rate)
		redelivered.happened(t, protocol+"redelivered")
		skipped.agree(t, protocol+"skipped", 0)
	}
}

// shares says whether each member has one partition.
func (p *pair) shares(t *testing.T, k *kafka) bool {
	ctx, owners := servetest.Context(t), 0
	// Each request fails for a group of the other protocol, and until the group exists.
	incremental, _ := k.admin.DescribeConsumerGroups(ctx, p.name)
	for _, member := range incremental[p.name].Members {
		if len(member.Assignment["shared"]) == 1 {
			owners++
		}
	}
	if len(incremental[p.name].Members) > 0 {
		return owners == 2
	}
	classic, _ := k.admin.DescribeGroups(ctx, p.name)
	return classic[p.name].State == "Stable" && len(classic[p.name].Members) == 2
}

// killWhenDue follows the victim's commits. The first that it sees may be old, so it waits for two more.
func (p *pair) killWhenDue(t *testing.T, k *kafka, topic string) {
	switch {
	case len(p.commits) < 3:
		offsets, err := k.admin.FetchOffsets(servetest.Context(t), p.name)
		servetest.Must(t, err)
		if at := offsets[topic][p.partition].At; at != p.offset || p.commits == nil {
			p.offset, p.commits = at, append(p.commits, time.Now())
		}
	case p.killed.IsZero() && time.Since(p.commits[2]) >= killAfter:
		p.killed = time.Now()
		p.victim.kill()
	}
}

// awaitTakeover is the first record of the victim's partition that the survivor reads.
func (p *pair) awaitTakeover(t *testing.T) (first sight) {
	await(t, p.name+" to take over", func() bool {
		for _, first = range p.survivor.saw(consumed) {
			if first.Partition == p.partition {
				return true
			}
		}
		return false
	})
	return first
}
