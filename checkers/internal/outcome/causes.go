package outcome

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// Cause is what held a partition up.
type Cause string

// The causes.
const (
	// Fencing is the wait for the controller to give up on a leader or an in-sync follower that is down.
	Fencing Cause = "fencing"
	// Quorum is that wait while no controller is active.
	Quorum Cause = "quorum"
	// Leaderless is the time for which no replica can be elected, and Election that from when one is until it serves.
	Leaderless Cause = "leaderless"
	Election   Cause = "election"
	// TooFewReplicas is an ISR below min.insync.replicas.
	TooFewReplicas Cause = "too-few-replicas"
	// Fault is a fault on a link, a disk or the client itself, which the cluster does not route around.
	Fault Cause = "fault"
	// Session is the wait for a coordinator to give up on the member that owns the partition.
	Session Cause = "session"
	// Rebalance is the time for which no member owns it.
	Rebalance Cause = "rebalance"
	// Processing is its owner's work on other records.
	Processing Cause = "processing"
	// Transaction is the wait of a read_committed reader for a transaction to end.
	Transaction Cause = "transaction"
	// Client is what is left: the partition could serve, and the client had yet to ask the right broker.
	Client Cause = "client"
)

// inquiry looks into one stall. Its reader is nil for a stall of writes.
type inquiry struct {
	stall
	run       *facts.Run
	reader    *reader
	partition *fold.Partition
	// faults are those that acted on nodes during the stall.
	faults []*fold.Fault
	owners []*fold.Ownership
}

func newInquiry(run *facts.Run, s stall, r *reader) inquiry {
	q := inquiry{stall: s, run: run, reader: r, partition: run.Account.Partition(event.TopicPartition{Topic: s.Topic, Partition: max(s.Partition, 0)})}
	q.faults = slices.DeleteFunc(slices.Clone(run.Account.Faults), func(f *fold.Fault) bool {
		return !f.Overlaps(s.from, s.to) || f.Traits().Permanent || f.Verb == fault.ClockJump
	})
	if r != nil && r.group != nil {
		q.owners = run.Account.Group(r.name).Owners[s.TopicPartition]
	}
	return q
}

// moments lists the times at which the cause can change.
func (q inquiry) moments() (times []time.Duration) {
	for _, c := range q.partition.Changes {
		times = append(times, c.At)
	}
	for _, l := range q.partition.Leaderships {
		times = append(times, l.From, l.Until)
	}
	for _, f := range q.faults {
		times = append(times, f.From, f.Until)
	}
	for _, e := range q.run.Account.Controllers {
		times = append(times, e.Time)
	}
	for _, o := range q.owners {
		if times = append(times, o.Assign.Time); o.Revoke != nil {
			times = append(times, o.Revoke.Time)
		}
	}
	if q.owners != nil {
		times = append(times, q.run.Account.Group(q.reader.name).Rebalances...)
	}
	return times
}

func part(cause Cause, cure permit.Cure, format string, args ...any) Part {
	return Part{Cause: cause, Cure: cure, Text: fmt.Sprintf(format, args...)}
}

// causeAt names the first thing that stood in the way from a time on: in the group, in the cluster, or in the client.
func (q inquiry) causeAt(t time.Duration) Part {
	client := q.client
	if i := slices.IndexFunc(q.faults, func(f *fold.Fault) bool { return f.From <= t && t < f.Until && q.isDeniedBy(f) }); i >= 0 {
		return part(Fault, permit.Cure{}, "an ACL denied it: %s", q.faults[i].Text)
	}
	if q.reader != nil && q.reader.group != nil {
		owner := q.ownerAt(t)
		if owner == nil {
			return part(Rebalance, permit.Cure{}, "no member owned the partition, while the group rebalanced")
		}
		if client = owner.Assign.Client; owner.Crash != nil && owner.Crash.Time <= t || q.faultOn(client, t, silences) != nil {
			return q.goneOwner(owner, t)
		}
	}
	state, known := q.partition.Changes.At(t)
	if held, isHeld := q.clusterAt(state, t); known && isHeld {
		return held
	}
	nodes := []string{client}
	for _, id := range state.ISR {
		nodes = append(nodes, fault.BrokerName(id))
	}
	for _, node := range nodes {
		if f := q.faultOn(node, t, func(*fold.Fault) bool { return true }); f != nil {
			return part(Fault, permit.Cure{}, "a fault held up %s: %s", node, f.Text)
		}
	}
	return q.clientAt(client, t)
}

func (q inquiry) isDeniedBy(f *fold.Fault) bool {
	const read, write, topic = kmsg.ACLOperationRead, kmsg.ACLOperationWrite, kmsg.ACLResourceTypeTopic
	if q.reader == nil {
		return f.Denies(q.client, write, topic, q.Topic) || f.Denies(q.client, write, kmsg.ACLResourceTypeTransactionalId, q.run.Client(q.client).TransactionalID)
	}
	client := q.client
	if len(q.owners) > 0 {
		client = q.owners[0].Assign.Client
	}
	return f.Denies(client, read, topic, q.Topic) || q.reader.group != nil && f.Denies(client, read, kmsg.ACLResourceTypeGroup, q.reader.name)
}

func (q inquiry) clusterAt(state fold.Change, t time.Duration) (held Part, isHeld bool) {
	if state.Leader == event.NoLeader {
		return part(Leaderless, permit.Cure{}, "the partition had no leader, since none of its replicas %v could be elected", state.Replicas), true
	}
	if q.isAwaited(state.Leader, t, func(later fold.Change) bool { return later.Leader != state.Leader }) {
		return q.awaitFencing(t, fmt.Sprintf("its leader, broker %d,", state.Leader)), true
	}
	leads := func(l *fold.Leadership) bool { return l.Broker == state.Leader && l.From <= t && t < l.Until }
	if !q.run.Account.Polled && !slices.ContainsFunc(q.partition.Leaderships, leads) {
		return part(Election, permit.Cure{}, "broker %d had been elected, and did not lead yet", state.Leader), true
	}
	if q.reader == nil && q.run.Client(q.client).Acks != facts.AcksAll {
		return held, false
	}
	if least := min(q.run.Topic(q.Topic).MinISR, len(state.Replicas)); len(state.ISR) < least {
		return part(TooFewReplicas, permit.Cure{}, "only %v of the replicas %v were in sync, and min.insync.replicas is %d", state.ISR, state.Replicas, least), true
	}
	for _, id := range state.ISR {
		if q.isAwaited(id, t, func(later fold.Change) bool { return !slices.Contains(later.ISR, id) }) {
			return q.awaitFencing(t, fmt.Sprintf("its in-sync follower, broker %d,", id)), true
		}
	}
	return held, false
}

// isAwaited reports whether a broker was down, or else so cut off that the cluster went on to replace it.
func (q inquiry) isAwaited(id int32, t time.Duration, replaces func(fold.Change) bool) bool {
	name, node := fault.BrokerName(id), q.run.Account.Broker(id)
	for _, end := range slices.Concat(node.Crashes, node.Exits) {
		if end <= t && !node.Starts.Any(end, t) {
			return true
		}
	}
	f := q.faultOn(name, t, silences)
	return f != nil && (f.Verb == fault.Pause ||
		slices.ContainsFunc(q.partition.Changes, func(c fold.Change) bool { return t < c.At && c.At <= f.Until && replaces(c) }))
}

func (q inquiry) awaitFencing(t time.Duration, who string) Part {
	for _, elected := range slices.Backward(q.run.Account.Controllers) {
		if elected.Time > t {
			continue
		}
		if q.run.Account.Node(elected.Client).EndAfter(elected.Time) <= t || q.isDeposed(elected, t) {
			return part(Quorum, permit.Cure{}, "%s was gone, and no controller was active to replace it", who)
		}
		break
	}
	return part(Fencing, permit.CureFencing(q.run), "%s was gone, and the controller had not yet fenced it", who)
}

// isDeposed reports whether a controller was silent, and the quorum went on to elect another.
func (q inquiry) isDeposed(elected *history.Line, t time.Duration) bool {
	f := q.faultOn(elected.Client, t, silences)
	return f != nil && (f.Verb == fault.Pause ||
		slices.ContainsFunc(q.run.Account.Controllers, func(next *history.Line) bool { return t < next.Time && next.Time <= f.Until }))
}

func silences(f *fold.Fault) bool {
	return f.Verb == fault.Pause || f.Verb == fault.Isolate || f.Verb == fault.Partition
}

// faultOn blames the smaller side of a partition.
func (q inquiry) faultOn(node string, t time.Duration, fits func(*fold.Fault) bool) *fold.Fault {
	for _, f := range q.faults {
		nodes := f.Nodes
		if f.Verb == fault.Partition && len(f.Others) < len(nodes) {
			nodes = f.Others
		}
		if f.From <= t && t < f.Until && fits(f) && slices.Contains(nodes, node) {
			return f
		}
	}
	return nil
}

// ownerAt is the last member to have been given the partition, unless it had given it up.
func (q inquiry) ownerAt(t time.Duration) *fold.Ownership {
	for _, o := range slices.Backward(q.owners) {
		if o.Assign.Time <= t {
			if o.Revoke != nil && o.Revoke.Time <= t {
				return nil
			}
			return o
		}
	}
	return nil
}

// goneOwner counts the rebalance that ends the wait as a part of its own.
func (q inquiry) goneOwner(owner *fold.Ownership, t time.Duration) Part {
	name := owner.Assign.Client
	for _, entry := range q.run.Account.Events {
		e, removed := entry.Event.(event.MemberRemoved)
		if removed && e.Group == q.reader.name && e.Member == owner.Assign.Member && owner.Assign.Time <= entry.Time && entry.Time <= t {
			return part(Rebalance, permit.Cure{}, "the group rebalanced without %s, which had owned the partition", name)
		}
	}
	return part(Session, permit.CureSession(q.run.Client(name)), "%s owned the partition and was gone, and its session had not yet run out", name)
}

func (q inquiry) clientAt(name string, t time.Duration) Part {
	client := q.run.Client(name)
	if q.reader == nil {
		return part(Client, permit.CureRequestTimeout(permit.ProducerScope, client), "the partition could take writes, and %s was in its own timeouts and backoff", name)
	}
	if q.workOf(name, t) >= (q.to-t)/2 {
		return part(Processing, permit.Cure{}, "%s was busy with other records", name)
	}
	if p := q.run.Partition(q.Topic, q.Partition); p != nil && p.Transactional && client.ReadsCommitted && !q.followsOutage(t) {
		return part(Transaction, permit.Cure{}, "%s reads only what is committed, and waited for a transaction to end", name)
	}
	return part(Client, permit.CureRequestTimeout(permit.ConsumerScope, client), "the partition could serve, and %s was in its own timeouts and backoff", name)
}

// workOf is the time that a member spent on records, from a time to the end of the stall. It was at work from each poll
// or piece of work until the next piece was done.
func (q inquiry) workOf(member string, from time.Duration) (busy time.Duration) {
	var steps []*history.Line
	for _, table := range []map[event.TopicPartition][]*history.Line{q.reader.polls, q.reader.work} {
		for _, entries := range table {
			first := sort.Search(len(entries), func(i int) bool { return entries[i].Time >= from })
			for _, e := range entries[max(first-1, 0):] {
				if e.Time > q.to {
					break
				}
				if e.Client == member {
					steps = append(steps, e)
				}
			}
		}
	}
	slices.SortFunc(steps, func(a, b *history.Line) int { return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Type, b.Type)) })
	for i := 1; i < len(steps); i++ {
		if steps[i].Type == history.Process {
			busy += max(0, steps[i].Time-max(steps[i-1].Time, from))
		}
	}
	return busy
}

// followsOutage reports whether the partition had lost a leader so recently that a client may still be waiting on that.
func (q inquiry) followsOutage(t time.Duration) bool {
	client := q.run.Client(q.client)
	return slices.ContainsFunc(q.partition.Changes.By(t), func(c fold.Change) bool {
		return c.At >= q.from-client.RequestTimeout-client.ConnectTimeout && c.Before != nil && slices.Contains(c.Fenced, c.Before.Leader)
	})
}
