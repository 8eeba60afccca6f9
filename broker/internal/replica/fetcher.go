package replica

import (
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
)

// followerFetchVersion carries the broker epoch and the last fetched epoch.
const followerFetchVersion = 17

// fetcher copies from one leader every partition that this broker follows it for, through one incremental
// session. Like one of Kafka's fetcher threads, it has one request in flight, and waits for its disk between two.
type fetcher struct {
	manager *Manager
	leader  int32
	client  *wire.Client

	members map[partitionID]*following
	all     []*following
	// changed are the members whose entry in the leader's session is out of date, and departed the partitions
	// that the session must forget.
	changed  []*following
	departed []partitionID

	sessionID    int32
	sessionEpoch int32
	// holds counts what the next request waits for: an answer, the disk, a backoff.
	holds    int
	fetchDue bool
	retry    *host.Alarm
	// request is the last one, whose memory the next takes over.
	request kmsg.FetchRequest
}

func (m *Manager) fetcherFor(leader int32) *fetcher {
	f := m.fetchers[leader]
	if f == nil {
		f = &fetcher{manager: m, leader: leader, members: map[partitionID]*following{}}
		f.retry = host.NewAlarm(m.host, func() {
			f.fetchSoon()
			m.runDeferred()
		})
		m.fetchers[leader] = f
	}
	return f
}

func (f *fetcher) add(member *following) {
	f.members[member.partition.id()] = member
	f.all = append(f.all, member)
	f.markChanged(member)
}

func (f *fetcher) remove(member *following) {
	id := member.partition.id()
	member.ended = true
	delete(f.members, id)
	if member.inSession {
		f.departed = append(f.departed, id)
	}
	f.fetchSoon()
}

func (f *fetcher) markChanged(member *following) {
	if !member.changed {
		member.changed = true
		f.changed = append(f.changed, member)
	}
	f.fetchSoon()
}

func (f *fetcher) fetchSoon() {
	if !f.fetchDue {
		f.fetchDue = true
		f.manager.fetchDue = append(f.manager.fetchDue, f)
	}
}

func (f *fetcher) release() {
	f.holds--
	f.fetchSoon()
}

func (f *fetcher) fetch() {
	f.fetchDue = false
	if len(f.members) == 0 {
		f.close()
		return
	}
	if f.holds > 0 {
		return
	}
	req := f.nextRequest()
	if req == nil {
		return
	}
	f.holds++
	if !f.connect() {
		f.backOff()
		return
	}
	wire.Ask(f.client, req, f.manager.tuning.socketTimeout, f.answered)
}

// close ends a fetcher that has nothing left to fetch, so that a dead leader's timeout cannot hold up a later one.
func (f *fetcher) close() {
	if f.manager.fetchers[f.leader] == f {
		delete(f.manager.fetchers, f.leader)
	}
	f.retry.Stop()
	if f.client != nil {
		f.client.Close()
	}
}

// connect points the client at the leader's present address, and reports whether the leader has one.
func (f *fetcher) connect() bool {
	if f.client != nil && f.client.IsOpen() {
		return true
	}
	m := f.manager
	addr, ok := m.cluster.Image().Addr(f.leader, m.broker.InterBrokerListener)
	if ok {
		f.client = wire.NewClient(m.host, addr, fmt.Sprintf("broker-%d-fetcher-0", m.broker.ID))
		f.client.RecyclesFrames = true
	}
	return ok
}

// nextRequest returns nil while no member is ready to be fetched.
func (f *fetcher) nextRequest() *kmsg.FetchRequest {
	m := f.manager
	if len(f.all) > len(f.members) {
		f.all = slices.DeleteFunc(f.all, func(member *following) bool { return member.ended })
	}
	full := f.sessionEpoch == openSession
	if full {
		f.changed, f.departed = append(f.changed[:0], f.all...), nil
		for _, member := range f.all {
			member.changed, member.inSession = true, false
		}
	}
	req := &f.request
	*req = kmsg.FetchRequest{
		Version: followerFetchVersion, ReplicaID: -1, Topics: req.Topics[:0],
		ReplicaState:  kmsg.FetchRequestReplicaState{ID: m.broker.ID, Epoch: m.cluster.Epoch()},
		MaxWaitMillis: int32(m.tuning.fetchWait.Milliseconds()),
		MinBytes:      m.tuning.fetchMinBytes, MaxBytes: m.tuning.fetchResponseSize,
		SessionID: f.sessionID, SessionEpoch: f.sessionEpoch,
	}
	f.changed = slices.DeleteFunc(f.changed, func(member *following) bool { return member.ended || f.include(req, member) })
	if len(f.changed) == len(f.members) {
		return nil
	}
	for _, id := range f.departed {
		// A partition that left and came back since the last request is in this one, and must not be forgotten.
		if member := f.members[id]; member != nil && member.inSession {
			continue
		}
		req.ForgottenTopics = append(req.ForgottenTopics, kmsg.FetchRequestForgottenTopic{TopicID: id.topic, Partitions: []int32{id.index}})
	}
	f.departed = nil
	return req
}

// include adds a member's position to a request. A member that is not ready leaves the session instead.
func (f *fetcher) include(req *kmsg.FetchRequest, member *following) bool {
	p, id := member.partition, member.partition.id()
	wait := member.notBefore - f.manager.host.Now()
	if wait <= 0 && member.isHeldBack() {
		wait = max(f.manager.tuning.fetchBackoff, time.Millisecond)
	}
	if wait > 0 || p.busy || member.fenced {
		if member.inSession {
			member.inSession = false
			f.departed = append(f.departed, id)
		}
		if wait > 0 && !member.fenced {
			f.retry.SetIfSooner(wait)
		}
		return false
	}
	asked := kmsg.NewFetchRequestTopicPartition()
	asked.Partition, asked.CurrentLeaderEpoch = id.index, p.leaderEpoch
	asked.FetchOffset, asked.LastFetchedEpoch, asked.LogStartOffset = p.log.EndOffset(), p.log.LastEpoch(), p.log.StartOffset()
	asked.PartitionMaxBytes = f.manager.tuning.fetchPartitionSize
	wire.AddToFetch(req, "", id.topic, asked)
	member.changed, member.inSession = false, true
	return true
}

func (f *fetcher) answered(resp *kmsg.FetchResponse, err error) {
	defer f.manager.runDeferred()
	switch {
	case len(f.members) == 0:
		return
	case err != nil:
		f.backOff()
		return
	case resp.ErrorCode == kerr.FetchSessionIDNotFound.Code:
		f.sessionID, f.sessionEpoch = 0, openSession
	case resp.ErrorCode != 0 || resp.SessionID == 0:
		f.sessionEpoch = openSession
	default:
		f.sessionID, f.sessionEpoch = resp.SessionID, nextSessionEpoch(f.sessionEpoch)
	}
	for i := range resp.Topics {
		topic := &resp.Topics[i]
		for j := range topic.Partitions {
			answer := &topic.Partitions[j]
			// A member that changed after the request left is not the one that the leader answered.
			if member := f.members[partitionID{topic.TopicID, answer.Partition}]; member != nil && !member.changed {
				member.take(answer)
			}
		}
	}
	f.release()
}

// backOff turns the hold of a request that failed into a pause. The next request opens a new session.
func (f *fetcher) backOff() {
	f.sessionEpoch = openSession
	f.manager.host.After(f.manager.tuning.fetchBackoff, func() {
		f.release()
		f.manager.runDeferred()
	})
}
