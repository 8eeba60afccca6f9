package group

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
	"github.com/brokerlab/brokerlab/workloads/internal/offsets"
)

// The member epochs that join, leave, and leave while keeping a static member's place.
const (
	joinEpoch        = 0
	leaveEpoch       = -1
	staticLeaveEpoch = -2
)

// incremental is the consumer protocol (KIP-848). Each heartbeat may bring a target, towards which the member moves.
type incremental struct {
	*Member
	// ousted is set from being fenced, or leaving, until a poll has given up the partitions. Round changes with it.
	ousted bool
	round  int

	request          attempts
	sentAt, interval time.Duration
	// described is whether the coordinator has the subscription, and unreported whether it lacks the partitions.
	described, unreported bool
	// commitHasFailed is whether one has since the last heartbeat.
	commitHasFailed bool

	// target is nil until the coordinator has given one, and pending until the member sets out for it.
	target  []assigned
	pending bool
	// next is the assignment on which the member is at work, while preparation is under way.
	next        []event.TopicPartition
	preparation preparation
}

// assigned is a partition as the coordinator names it.
type assigned struct {
	topicID   [16]byte
	partition int32
}

// newIncremental gives the member an id, which it keeps for life (KIP-1082).
func newIncremental(m *Member) *incremental {
	id := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, m.host.Rand().Uint64()), m.host.Rand().Uint64())
	m.id.Member = base64.RawURLEncoding.EncodeToString(id)
	return &incremental{Member: m}
}

func (p *incremental) isRebalancing() bool   { return p.ousted || p.preparation != unprepared }
func (p *incremental) holdsPartitions() bool { return p.id.Generation > joinEpoch }

// mayCommit leaves it to the coordinator to refuse.
func (p *incremental) mayCommit() error { return nil }

// commitFailed leaves the membership to the heartbeats.
func (p *incremental) commitFailed(offsets.Identity, error) { p.commitHasFailed = true }

func (p *incremental) step(polling bool) {
	if polling {
		p.reconcile()
	}
	if p.ousted || !p.coordinator.Known() {
		return
	}
	if p.hasMissedPoll(polling) {
		p.leave(reasonPollTimeout, func() {})
		return
	}
	if p.isDue(&p.request) && (!p.described || p.unreported || p.client.Reached(p.sentAt+p.interval)) {
		if n := p.coordinator.Ready(); n != nil {
			p.heartbeat(n)
		}
	}
}

// reconcile commits, revokes and assigns, in that order, and then has the result reported at once.
func (p *incremental) reconcile() {
	if p.ousted {
		p.revokeAll(true)
		p.ousted = false
	}
	if p.pending && p.preparation == unprepared {
		var next []event.TopicPartition
		for _, a := range p.target {
			i := slices.IndexFunc(p.topics, func(t *client.Topic) bool { return t.ID == a.topicID })
			if i < 0 {
				p.client.RequestMetadata()
				return
			}
			next = append(next, event.TopicPartition{Topic: p.topics[i].Name, Partition: a.partition})
		}
		p.pending, p.preparation, p.next = false, committing, next
		p.pauseAllBut(p.next)
		p.commitBeforeRebalance(func() { p.preparation = revoking })
	}
	if p.preparation == revoking {
		p.adopt(p.next)
		p.preparation, p.unreported = unprepared, true
		if p.pending {
			p.client.WakeIn(0)
		}
	}
}

// oust ends the membership, and whatever was under way for it.
func (p *incremental) oust() {
	*p = incremental{Member: p.Member, ousted: true, round: p.round + 1}
	p.id.Generation = offsets.NoGeneration
	p.commits = slices.DeleteFunc(p.commits, func(c *commit) bool { return c.beforeRebalance })
}

// newRequest has only what every heartbeat has.
func (p *incremental) newRequest(epoch int32) *kmsg.ConsumerGroupHeartbeatRequest {
	return &kmsg.ConsumerGroupHeartbeatRequest{
		Group: p.config.Group, MemberID: p.id.Member, MemberEpoch: epoch, InstanceID: p.id.Instance, RebalanceTimeoutMillis: -1,
	}
}

// nextRequest adds what the coordinator may not know: everything, on joining and after any error.
func (p *incremental) nextRequest() *kmsg.ConsumerGroupHeartbeatRequest {
	req := p.newRequest(max(joinEpoch, p.id.Generation))
	if !p.described {
		req.RebalanceTimeoutMillis = int32(p.config.maxPollInterval.Milliseconds())
		req.SubscribedTopicNames = p.config.Topics
		if p.config.Rack != "" {
			req.RackID = &p.config.Rack
		}
		if p.config.remoteAssignor != "" {
			req.ServerAssignor = &p.config.remoteAssignor
		}
	}
	if p.described && !p.unreported {
		return req
	}
	req.Topics = []kmsg.ConsumerGroupHeartbeatRequestTopic{}
	for _, topic := range p.topics {
		owned := kmsg.ConsumerGroupHeartbeatRequestTopic{TopicID: topic.ID}
		for _, o := range p.owned {
			if o.Topic == topic.Name {
				owned.Partitions = append(owned.Partitions, o.Partition)
			}
		}
		if len(owned.Partitions) > 0 {
			req.Topics = append(req.Topics, owned)
		}
	}
	return req
}

func (p *incremental) heartbeat(n *client.Node) {
	// Java's consumer learns of a lost coordinator only from a request that fails. Unless that was a commit, it was a heartbeat.
	if p.coordinator.FoundAt > p.sentAt && !p.commitHasFailed {
		p.described = false
	}
	p.commitHasFailed = false
	req, round, kind := p.nextRequest(), p.round, history.OpHeartbeat
	if req.MemberEpoch == joinEpoch {
		kind = history.OpJoin
	}
	p.request.inFlight, p.sentAt, p.unreported = true, p.host.Now(), false
	op := p.store.Begin(p.id, history.Entry{Op: kind})
	client.Ask(n, req, func(resp *kmsg.ConsumerGroupHeartbeatResponse, err error) {
		if err == nil {
			err = kerr.ErrorForCode(resp.ErrorCode)
		}
		if err == nil {
			op.Generation = resp.MemberEpoch
		}
		op.End(err)
		if round == p.round {
			p.receive(resp, err)
		}
	})
}

func (p *incremental) receive(resp *kmsg.ConsumerGroupHeartbeatResponse, err error) {
	p.settle(&p.request, err)
	p.described = err == nil
	switch {
	case err == nil:
		p.id.Generation = resp.MemberEpoch
		p.interval = time.Duration(max(1, resp.HeartbeatIntervalMillis)) * time.Millisecond
		if resp.Assignment != nil {
			p.aim(resp.Assignment)
		}
	case client.IsAny(err, kerr.FencedMemberEpoch, kerr.UnknownMemberID):
		p.oust()
	case client.IsAny(err, kerr.NotCoordinator, kerr.CoordinatorNotAvailable):
		// The search for the coordinator is the only wait.
		p.request = attempts{}
		p.coordinator.Forget()
	case isDenial(err):
		p.oust()
		p.settle(&p.request, err)
	case !isRetriable(err):
		p.fatal = err
	}
}

// aim takes an assignment as the target.
func (p *incremental) aim(assignment *kmsg.ConsumerGroupHeartbeatResponseAssignment) {
	target := []assigned{}
	for _, topic := range assignment.Topics {
		for _, partition := range topic.Partitions {
			target = append(target, assigned{topic.TopicID, partition})
		}
	}
	slices.SortFunc(target, func(a, b assigned) int {
		return cmp.Or(bytes.Compare(a.topicID[:], b.topicID[:]), cmp.Compare(a.partition, b.partition))
	})
	if p.target == nil || !slices.Equal(target, p.target) {
		p.target, p.pending = target, true
	}
}

func (p *incremental) leave(reason string, done func()) {
	sent, wasOusted := p.id, p.ousted
	p.oust()
	n := p.coordinator.Ready()
	if n == nil || wasOusted {
		done()
		return
	}
	req := p.newRequest(leaveEpoch)
	if sent.Instance != nil {
		req.MemberEpoch = staticLeaveEpoch
	}
	op := p.store.Begin(sent, history.Entry{Op: history.OpLeave, Reason: reason})
	client.Ask(n, req, func(resp *kmsg.ConsumerGroupHeartbeatResponse, err error) {
		if err == nil {
			err = kerr.ErrorForCode(resp.ErrorCode)
		}
		op.End(err)
		done()
	})
}
