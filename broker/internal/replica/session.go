package replica

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
)

const (
	// The session epochs that ask for a new session, and for none (KIP-227).
	openSession int32 = 0
	noSession   int32 = -1

	sessionIdleLimit     = 2 * time.Minute
	maxSessionPartitions = 200_000
)

// session is the partitions that one fetcher reads, and the fetch of it that waits, if any. A fetch without a
// session gets one that lasts until it is answered.
//
// A fetch examines only the partitions that are touched: those that the request changed, those whose partition
// changed, and those that were not settled by the last answer. So its cost follows what changed.
type session struct {
	manager   *Manager
	id        int32
	nextEpoch int32
	// replica is the follower's broker id, or negative for a consumer.
	replica     int32
	brokerEpoch int64
	fetchedAt   time.Duration
	// authorizedAt is the metadata's offset when all its partitions were last checked against the ACLs.
	authorizedAt uint64

	cached  map[cachedKey]*cachedPartition
	all     []*cachedPartition
	touched []*cachedPartition

	// lastRank is the highest rank of its partitions.
	lastRank int

	waiting  waitingFetch
	deadline *host.Alarm
	woken    bool
}

// cachedKey has the topic's name or its id, whichever the request's version carries.
type cachedKey struct {
	topic   string
	topicID [16]byte
	index   int32
}

// cachedPartition is one partition of a session.
type cachedPartition struct {
	session *session
	key     cachedKey
	// topic is the name that the key stood for when it was first known.
	topic string
	// rank is its place in the order of reading.
	rank int
	// partition is the replica that is being watched, if the last look found one.
	partition *Partition

	offset           int64
	startOffset      int64
	leaderEpoch      int32
	lastFetchedEpoch int32
	maxBytes         int32

	// What the fetcher was last told. An incremental answer leaves out a partition that has nothing new.
	toldHighWatermark int64
	toldStartOffset   int64

	touched   bool
	forgotten bool
}

func (s *session) isFollower() bool { return s.replica >= 0 }

func nextSessionEpoch(epoch int32) int32 { return epoch%math.MaxInt32 + 1 }

// sessionFor finds or makes the session of a request, and brings its partitions up to date.
func (m *Manager) sessionFor(req *kmsg.FetchRequest, replica int32) (*session, *kerr.Error) {
	s := m.sessions[req.SessionID]
	if req.SessionEpoch == openSession || req.SessionEpoch == noSession {
		if s != nil {
			s.end()
		}
		s = m.newSession(replica, req.SessionEpoch == openSession)
	} else {
		switch {
		case s == nil:
			return nil, kerr.FetchSessionIDNotFound
		case s.nextEpoch != req.SessionEpoch || s.replica != replica:
			return nil, kerr.InvalidFetchSessionEpoch
		case (s.waiting.version >= topicIDVersion) != (req.Version >= topicIDVersion):
			return nil, kerr.FetchSessionTopicIDError
		}
		// The fetcher has given up on a fetch that still waits, or it would not have sent this one.
		s.answerNow()
	}
	s.update(req)
	if len(s.all) > maxSessionPartitions {
		s.end()
		return nil, kerr.FetchSessionIDNotFound
	}
	if len(s.all) == 0 && req.SessionEpoch > 0 {
		// A session that has forgotten all its partitions ends, and the request is taken as one without a session.
		s.end()
		req.SessionID, req.SessionEpoch = 0, noSession
		return m.sessionFor(req, replica)
	}
	s.nextEpoch = nextSessionEpoch(req.SessionEpoch)
	return s, nil
}

// newSession always has room for a follower. A consumer that finds none makes do with full requests.
func (m *Manager) newSession(replica int32, lasting bool) *session {
	s := &session{manager: m, replica: replica, cached: map[cachedKey]*cachedPartition{}}
	s.deadline = host.NewAlarm(m.host, s.answerNow)
	isBroker := m.cluster.Image().Broker(replica) != nil
	if lasting && (isBroker || len(m.sessions) < m.tuning.maxSessions) {
		for s.id == 0 || m.sessions[s.id] != nil {
			s.id = m.host.Rand().Int32()
		}
		m.sessions[s.id] = s
	}
	return s
}

func (s *session) update(req *kmsg.FetchRequest) {
	for i := range req.Topics {
		topic := &req.Topics[i]
		for j := range topic.Partitions {
			asked := &topic.Partitions[j]
			key := cachedKey{topic.Topic, topic.TopicID, asked.Partition}
			cp := s.cached[key]
			if cp == nil {
				cp = &cachedPartition{session: s, key: key, topic: key.topic, toldHighWatermark: -1, toldStartOffset: -1}
				cp.goLast()
				s.cached[key] = cp
				s.all = append(s.all, cp)
			}
			cp.offset, cp.startOffset, cp.maxBytes = asked.FetchOffset, asked.LogStartOffset, asked.PartitionMaxBytes
			cp.leaderEpoch, cp.lastFetchedEpoch = max(asked.CurrentLeaderEpoch, AnyEpoch), asked.LastFetchedEpoch
			if s.isFollower() {
				// A follower whose position changed while it waited throws the answer away, and the news in it.
				cp.toldHighWatermark = -1
			}
			s.touch(cp)
		}
	}
	if len(req.ForgottenTopics) == 0 || req.SessionEpoch == openSession || req.SessionEpoch == noSession {
		return
	}
	for _, topic := range req.ForgottenTopics {
		for _, index := range topic.Partitions {
			if cp := s.cached[cachedKey{topic.Topic, topic.TopicID, index}]; cp != nil {
				cp.forgotten = true
				cp.watch(nil)
				delete(s.cached, cp.key)
			}
		}
	}
	isForgotten := func(cp *cachedPartition) bool { return cp.forgotten }
	s.all, s.touched = slices.DeleteFunc(s.all, isForgotten), slices.DeleteFunc(s.touched, isForgotten)
}

func (cp *cachedPartition) goLast() {
	cp.session.lastRank++
	cp.rank = cp.session.lastRank
}

func (s *session) touch(cp *cachedPartition) {
	if !cp.touched {
		cp.touched = true
		s.touched = append(s.touched, cp)
	}
	if s.waiting.reply != nil && !s.woken {
		s.woken = true
		s.manager.woken = append(s.manager.woken, s)
	}
}

func (cp *cachedPartition) watch(p *Partition) {
	if old := cp.partition; old != nil {
		old.watchers = slices.DeleteFunc(old.watchers, func(other *cachedPartition) bool { return other == cp })
	}
	if cp.partition = p; p != nil {
		p.watchers = append(p.watchers, cp)
	}
}

// end closes a session. A fetch that waits in it is told that it is gone.
func (s *session) end() {
	if reply := s.waiting.reply; reply != nil {
		s.waiting.reply = nil
		reply(&wire.FetchAnswer{ErrorCode: kerr.FetchSessionIDNotFound.Code})
	}
	for _, cp := range s.all {
		cp.watch(nil)
	}
	s.cached, s.all, s.touched = nil, nil, nil
	s.deadline.Stop()
	delete(s.manager.sessions, s.id)
}

func (m *Manager) dropIdleSessions() {
	for _, id := range slices.Sorted(maps.Keys(m.sessions)) {
		if s := m.sessions[id]; s.waiting.reply == nil && m.host.Now()-s.fetchedAt > sessionIdleLimit {
			s.end()
		}
	}
}
