package permit_test

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// offsetsPartition is where Kafka keeps the group billing.
var offsetsPartition = event.TopicPartition{Topic: "__consumer_offsets", Partition: 9}

// groupStory is a story in which ann and bob are the group billing. Broker 1 coordinates it, sessions last 10 s,
// and orders/0 holds "a b c d".
type groupStory struct {
	*story
	coordinator, coordinatorEpoch int32
	generations                   map[string]int32
	lives                         map[string]int
	open                          map[string]history.Entry
}

func newGroup(settings string) *groupStory {
	g := &groupStory{story: newStory(), generations: map[string]int32{}, lives: map[string]int{}, open: map[string]history.Entry{}}
	g.cluster("group.consumer.session.timeout.ms=10000").write(0, "a b c d")
	for _, name := range []string{"ann", "bob"} {
		config := map[string]string{}
		set(config, "session.timeout.ms=10000 auto.offset.reset=earliest "+settings)
		g.Header.Clients = append(g.Header.Clients, history.Client{Name: name, Role: history.RoleConsumer, Topic: "orders", Group: "billing", Config: config})
	}
	return g.moveTo(1, event.ElectedAtCreation)
}

// then continues with steps of the plain story.
func (g *groupStory) then(steps func(*story)) *groupStory { steps(g.story); return g }

func (g *groupStory) idle(seconds int) *groupStory {
	return g.then(func(s *story) { s.wait(time.Duration(seconds) * time.Second) })
}

func (g *groupStory) handingOff() *groupStory {
	g.Header.Clients[slices.IndexFunc(g.Header.Clients, func(c history.Client) bool { return c.Name == "ann" })].HandOff = true
	return g
}

// moveTo elects a coordinator, which answers from now on. The one before does not hear of it.
func (g *groupStory) moveTo(broker int32, how event.Election) *groupStory {
	g.event(event.PartitionChanged{TopicPartition: offsetsPartition, Leader: broker, LeaderEpoch: g.coordinatorEpoch, Replicas: []int32{1, 2, 3}, ISR: []int32{broker}, Election: how})
	g.event(event.BecameLeader{TopicPartition: offsetsPartition, Broker: broker, Epoch: g.coordinatorEpoch})
	g.coordinatorEpoch++
	return g.via(broker)
}

func (g *groupStory) via(broker int32) *groupStory { g.coordinator = broker; return g }

func (g *groupStory) by(client string, e history.Entry) *groupStory {
	e.Client, e.Incarnation, e.Group, e.Generation = client, g.lives[client], "billing", g.generations[client]
	if client != "lab" {
		e.Member = client
	}
	g.add(e)
	return g
}

func at(offsets ...int64) (list []history.PartitionOffset) {
	for _, offset := range offsets {
		list = append(list, history.PartitionOffset{Topic: "orders", Offset: offset})
	}
	return list
}

func (g *groupStory) begin(client string, op history.Op, offsets ...int64) *groupStory {
	g.operations++
	g.by(client, history.Entry{Type: history.Invoke, Op: op, ID: g.operations, Offsets: at(offsets...)})
	g.open[client] = *g.last()
	return g
}

func (g *groupStory) end(client string, outcome history.Type, offsets ...int64) *groupStory {
	return g.by(client, history.Entry{Type: outcome, Op: g.open[client].Op, ID: g.open[client].ID, Node: history.NodeOf(g.coordinator), Offsets: at(offsets...)})
}

func (g *groupStory) join(client string, generation int32) *groupStory {
	return g.begin(client, history.OpJoin).answered(client, generation)
}

func (g *groupStory) answered(client string, generation int32) *groupStory {
	g.generations[client] = generation
	return g.end(client, history.OK)
}

func (g *groupStory) assign(client string) *groupStory {
	return g.by(client, history.Entry{Type: history.Assign, Topic: "orders"})
}

func (g *groupStory) own(client string, generation int32) *groupStory {
	return g.join(client, generation).assign(client)
}

func (g *groupStory) revoke(client string) *groupStory {
	return g.by(client, history.Entry{Type: history.Revoke, Topic: "orders"})
}

func (g *groupStory) beat(client string) *groupStory {
	return g.begin(client, history.OpHeartbeat).end(client, history.OK)
}

func (g *groupStory) try(client string, offset int64, outcome history.Type) *groupStory {
	return g.begin(client, history.OpCommit, offset).end(client, outcome)
}

func (g *groupStory) commit(client string, offset int64) *groupStory {
	return g.try(client, offset, history.OK)
}

func (g *groupStory) told(client string, offset int64) *groupStory {
	return g.begin(client, history.OpCommitted).end(client, history.OK, offset)
}

func (g *groupStory) probe(offset int64) *groupStory { return g.told("lab", offset) }

func (g *groupStory) moves(client string, offset int64, reason string) *groupStory {
	return g.by(client, history.Entry{Type: history.OK, Op: history.OpSeek, Topic: "orders", Offset: offset, Reason: reason})
}

func (g *groupStory) resume(client string, offset int64) *groupStory {
	return g.told(client, offset).moves(client, offset, history.SeekCommitted)
}

func (g *groupStory) reset(client string, offset int64) *groupStory {
	return g.told(client, -1).moves(client, offset, history.SeekStart)
}

func (g *groupStory) fetch(client string, offset int64, words string) *groupStory {
	return g.by(client, history.Entry{Type: history.OK, Op: history.OpPoll, Topic: "orders", Node: history.NodeOf(g.node), Epoch: g.epoch, Records: records(offset, words)})
}

func (g *groupStory) finish(client string, offset int64, words string) *groupStory {
	return g.by(client, history.Entry{Type: history.Process, Topic: "orders", Records: records(offset, words)})
}

func (g *groupStory) work(client string, offset int64, words string) *groupStory {
	return g.fetch(client, offset, words).finish(client, offset, words)
}

func (g *groupStory) kill(client string) *groupStory {
	g.fault("kill").last().Fault.Nodes = []string{client}
	g.lives[client]++
	return g
}

func (g *groupStory) giveUp() *groupStory {
	return g.by("lab", history.Entry{Type: history.Fail, Op: history.OpDrain, Topic: "orders"})
}

func (g *groupStory) leaderless() *groupStory {
	g.halts(int(g.coordinator)).event(event.PartitionChanged{TopicPartition: offsetsPartition, Leader: event.NoLeader, LeaderEpoch: g.coordinatorEpoch, ISR: []int32{g.coordinator}})
	return g
}

// unnamed has a client name no generation from now on.
func (g *groupStory) unnamed(client string) *groupStory { g.generations[client] = -1; return g }

// anonymously takes the member id out of a client's open request, as in the first join of a classic member.
func (g *groupStory) anonymously() *groupStory { g.last().Member = ""; return g }

func (g *groupStory) because(reason string) *groupStory { g.last().Reason = reason; return g }

func (g *groupStory) attempt(client string, op history.Op, outcome history.Type) *groupStory {
	return g.begin(client, op).end(client, outcome)
}

func (g *groupStory) resigns(broker int32) *groupStory {
	g.event(event.BecameFollower{TopicPartition: offsetsPartition, Broker: broker})
	return g
}

// suffers injects a fault, and recovers undoes the last of its verb.
func (g *groupStory) suffers(verb string, by time.Duration, brokers ...int) *groupStory {
	g.fault(verb, brokers...).last().Fault.By = by
	return g
}

func (g *groupStory) recovers(verb string) *groupStory {
	g.fault(verb).last().Fault.Phase = history.Undone
	return g
}

func (g *groupStory) rebalancing() *groupStory {
	g.event(event.GroupRebalancing{Group: "billing"})
	return g
}

func (g *groupStory) settled(members int) *groupStory {
	g.event(event.GroupRebalanced{Group: "billing", Members: members})
	return g
}

func (g *groupStory) leave(client string) *groupStory {
	return g.revoke(client).attempt(client, history.OpLeave, history.OK)
}

// byPolling leaves the events that polls would show.
func (g *groupStory) byPolling() *story {
	g.Header.Polled = true
	g.Entries = slices.DeleteFunc(g.Entries, func(e history.Entry) bool { _, own := e.Event.(event.BecameLeader); return own })
	return g.story
}
