package runpage

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/internal/figure"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// nodeColours is how many node-N classes style.css has.
const nodeColours = 6

// health is a partition's condition, from best to worst.
type health int

const (
	inSync health = iota
	underReplicated
	underMinISR
	leaderless
)

var healths = [...]struct{ class, text string }{
	inSync:          {"in-sync", "in sync"},
	underReplicated: {"shrunk", "under-replicated"},
	underMinISR:     {"too-few", "under min ISR"},
	leaderless:      {"leaderless", "leaderless"},
}

// partition is the story of one partition, as its controller told it.
type partition struct {
	latest      event.PartitionChanged
	health      health
	leader, isr lane
	// lateAcks are the stretches in which a broker acknowledged writes after it had been replaced.
	lateAcks []lateAcks
	// changes counts those from time 0 on.
	changes int
}

type lateAcks struct {
	broker, epoch int32
	from, to      time.Duration
	count         int
}

// cluster is the lanes of the controller and of the partitions.
type cluster struct {
	header     history.Header
	end        time.Duration
	controller lane
	partitions map[event.TopicPartition]*partition
	overall    lane
	byHealth   [len(healths)]int
}

func readCluster(h *history.History, account *fold.Account, end time.Duration) *cluster {
	c := &cluster{header: h.Header, end: end, partitions: map[event.TopicPartition]*partition{}}
	for _, entry := range account.Controllers {
		e := entry.Event.(event.ControllerElected)
		c.controller.begin(nodeSpan(entry.Time, end, "node", e.Controller, e.String()))
	}
	for _, change := range account.Changes {
		c.change(change.At, change.PartitionChanged)
	}
	for i := range h.Lines {
		if e := &h.Lines[i]; e.Op == history.OpSend && e.Type == history.OK && e.Node.IsNamed() {
			if state, known := account.Partition(e.TopicPartition()).Changes.At(e.Time); known && !e.Node.Is(state.Leader) && e.Epoch < state.LeaderEpoch {
				c.partitions[state.TopicPartition].addLateAck(e)
			}
		}
	}
	return c
}

func nodeSpan(from, to time.Duration, noun string, id int32, detail string) span {
	class := fmt.Sprintf("node-%d", uint32(id)%nodeColours)
	return span{from, to, class, []string{fmt.Sprint(noun, " ", id), fmt.Sprint(id)}, detail}
}

func (c *cluster) change(at time.Duration, e event.PartitionChanged) {
	p := c.partitions[e.TopicPartition]
	if p == nil {
		p = &partition{leader: lane{role: "leader"}, isr: lane{role: "ISR"}}
		c.partitions[e.TopicPartition] = p
	} else {
		c.byHealth[p.health]--
	}
	if at >= 0 {
		p.changes++
	}
	if e.Leader == event.NoLeader {
		p.leader.begin(span{at, c.end, "leaderless", []string{"no leader", "none"}, "no leader"})
	} else if len(p.leader.spans) == 0 || e.Leader != p.latest.Leader {
		p.leader.begin(nodeSpan(at, c.end, "broker", e.Leader, e.String()))
	}
	p.latest, p.health = e, c.isrHealth(e)
	p.isr.begin(c.isrSpan(at, e, p.health))
	if e.Leader == event.NoLeader {
		p.health = leaderless
	}
	c.byHealth[p.health]++
	c.summarize(at)
}

func (c *cluster) isrSpan(at time.Duration, e event.PartitionChanged, h health) span {
	members := cmp.Or(joinIDs(slices.Sorted(slices.Values(e.ISR))), "empty")
	detail := fmt.Sprintf("ISR %s (%s)", members, healths[h].text)
	if len(e.ELR) > 0 {
		detail += ", ELR " + joinIDs(e.ELR)
	}
	return span{at, c.end, healths[h].class, []string{members, strings.ReplaceAll(members, " ", "")}, detail}
}

func (c *cluster) isrHealth(e event.PartitionChanged) health {
	switch {
	case len(e.ISR) < min(c.minISR(e.Topic), len(e.Replicas)):
		return underMinISR
	case len(e.ISR) < len(e.Replicas):
		return underReplicated
	default:
		return inSync
	}
}

func (c *cluster) minISR(topic string) int {
	const name = "min.insync.replicas"
	setting := c.header.Config[name]
	for _, t := range c.header.Topics {
		if t.Name == topic {
			setting = cmp.Or(t.Config[name], setting)
		}
	}
	given, _ := strconv.Atoi(setting) // 0 if it is not set
	return max(1, given)
}

// summarize shows the worst health that any partition has, and how many have it.
func (c *cluster) summarize(at time.Duration) {
	worst := leaderless
	for c.byHealth[worst] == 0 {
		worst--
	}
	// One decision changes many partitions at once, and only the state after the last of them lasts.
	if n := len(c.overall.spans); n > 0 && at-c.overall.spans[n-1].from < time.Millisecond {
		at, c.overall.spans = c.overall.spans[n-1].from, c.overall.spans[:n-1]
		if n > 1 {
			c.overall.spans[n-2].to = c.end
		}
	}
	affected := figure.Count(c.byHealth[worst])
	text := affected + " " + healths[worst].text
	c.overall.begin(span{at, c.end, healths[worst].class, []string{text, affected}, text})
}

func (p *partition) addLateAck(e *history.Line) {
	i := slices.IndexFunc(p.lateAcks, func(l lateAcks) bool { return e.Node.Is(l.broker) && l.epoch == e.Epoch })
	if i < 0 {
		i, p.lateAcks = len(p.lateAcks), append(p.lateAcks, lateAcks{broker: e.Node.ID(), epoch: e.Epoch, from: e.Time})
	}
	p.lateAcks[i].to = e.Time
	p.lateAcks[i].count++
}

func (c *cluster) group(p *partition) group {
	var late []span
	for _, l := range p.lateAcks {
		text := fmt.Sprintf("broker %d acknowledged %s after it was replaced", l.broker, figure.Counted(l.count, "write"))
		s := nodeSpan(l.from, l.to, "broker", l.broker, text)
		s.labels = []string{text, fmt.Sprintf("broker %d: %s", l.broker, figure.Counted(l.count, "ack")), s.labels[1]}
		late = append(late, s)
	}
	return group{p.latest.Name(), slices.Concat([]lane{p.leader}, stack("old leader", late), []lane{p.isr})}
}
