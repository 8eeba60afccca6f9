package replica

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
)

// The first Fetch versions with each feature.
const (
	fetchFromFollowerVersion = 11
	topicIDVersion           = 13
	replicaStateVersion      = 15
)

// ReadCommitted is the isolation level of a consumer that is to see no open or aborted transaction.
const ReadCommitted int8 = 1

// Fetcher is what limits a consumer. Either function may be nil.
type Fetcher struct {
	MayRead func(topic string) bool
	// Admits is asked before records of some size leave. If it refuses, the answer is empty.
	Admits func(bytes int) bool
}

// waitingFetch is a session's latest request. It waits while reply is set.
type waitingFetch struct {
	Fetcher
	reply         func(*wire.FetchAnswer)
	version       int16
	full          bool
	committedOnly bool
	// rack is that of a consumer, if it may be sent to a follower.
	rack     string
	minBytes int
	maxBytes int
}

// Fetch serves a Fetch. It calls reply, perhaps before it returns, once there is enough to say or the request's
// wait is over. The answer is valid only during that call.
func (m *Manager) Fetch(req *kmsg.FetchRequest, fetcher Fetcher, reply func(*wire.FetchAnswer)) {
	replica, brokerEpoch := FollowerOf(req)
	s, err := m.sessionFor(req, replica)
	if err != nil {
		reply(&wire.FetchAnswer{ErrorCode: err.Code})
		return
	}
	s.brokerEpoch, s.fetchedAt = brokerEpoch, m.host.Now()
	wasCommittedOnly := s.waiting.committedOnly
	maxBytes := min(int(req.MaxBytes), m.tuning.maxAnswerBytes)
	s.waiting = waitingFetch{
		Fetcher: fetcher, version: req.Version, full: req.SessionEpoch == openSession || req.SessionEpoch == noSession,
		minBytes: min(int(req.MinBytes), maxBytes), maxBytes: maxBytes,
		committedOnly: req.IsolationLevel == ReadCommitted && !s.isFollower(),
	}
	if offset := m.cluster.Image().Offset(); fetcher.MayRead != nil && s.authorizedAt != offset || wasCommittedOnly != s.waiting.committedOnly || maxBytes < 0 {
		// An ACL may have gone, or the limit moved, which the fetcher must hear of even where nothing was written.
		// A negative size fails the session's first partition, whichever that is.
		s.authorizedAt = offset
		for _, cp := range s.all {
			s.touch(cp)
		}
	}
	if s.isFollower() {
		s.reportProgress()
	} else if m.tuning.selectsByRack {
		s.waiting.rack = req.Rack
	}
	s.waiting.reply = reply
	if !s.tryAnswer(req.MaxWaitMillis <= 0 || len(s.all) == 0) {
		s.deadline.Set(time.Duration(req.MaxWaitMillis) * time.Millisecond)
	}
	m.runDeferred()
}

// FollowerOf is the broker that a Fetch says it comes from. The id is negative for a consumer.
func FollowerOf(req *kmsg.FetchRequest) (id int32, brokerEpoch int64) {
	if req.Version >= replicaStateVersion {
		return req.ReplicaState.ID, req.ReplicaState.Epoch
	}
	return req.ReplicaID, -1
}

// reportProgress tells each partition how far the follower has got.
func (s *session) reportProgress() {
	for _, cp := range s.touched {
		if diverging, err := cp.check(); err == nil && diverging == nil {
			cp.partition.followerFetched(cp.partition.leading.follower(s.replica), s, cp.startOffset, cp.offset)
		}
	}
}

func (s *session) wake() {
	s.woken = false
	s.tryAnswer(false)
}

func (s *session) answerNow() { s.tryAnswer(true) }

// tryAnswer answers the waiting fetch if it has enough bytes, has an error to report, or must.
func (s *session) tryAnswer(must bool) bool {
	if s.waiting.reply == nil {
		return false
	}
	m := s.manager
	results, bytes, room := m.answerSpace[:0], 0, s.waiting.maxBytes
	slices.SortFunc(s.touched, func(a, b *cachedPartition) int { return cmp.Compare(a.rank, b.rank) })
	for _, cp := range s.touched {
		// The first batch goes out whatever its size, so that a reader can always get past it.
		result := cp.read(min(int(cp.maxBytes), room), bytes == 0)
		if bytes += result.Records.Length; !result.IsTurnedAway() {
			room = max(0, room-result.Records.Length)
		}
		must = must || isExceptional(&result)
		results = append(results, result)
	}
	m.answerSpace = results
	if !must && bytes < s.waiting.minBytes {
		return false
	}
	answer := wire.FetchAnswer{SessionID: s.id}
	if s.waiting.Admits == nil || s.waiting.Admits(bytes) {
		answer.Partitions = s.conclude(results)
	} else if s.waiting.full {
		answer.SessionID = 0 // A session begins with news of every partition.
	}
	reply := s.waiting.reply
	s.waiting.reply = nil
	s.deadline.Clear()
	if answer.SessionID == 0 {
		s.end()
	}
	reply(&answer)
	return true
}

// isExceptional reports whether the fetcher has to act on a result before it can read on.
func isExceptional(result *wire.FetchedPartition) bool {
	return result.ErrorCode != 0 || result.Diverging != nil || result.PreferredReplica != nil
}

// conclude takes the result of each touched partition, and returns those that the fetcher must hear. Those that
// need another look stay touched. Within a session, one that got records goes last, so that it cannot starve the rest.
func (s *session) conclude(results []wire.FetchedPartition) []wire.FetchedPartition {
	var turnedAway []turnedAwayPartition
	looked, news := s.touched, results[:0]
	s.touched = s.touched[:0]
	for i, cp := range looked {
		result := results[i]
		exceptional := isExceptional(&result)
		switch {
		case result.Records.Length > 0:
			if s.touched = append(s.touched, cp); !s.waiting.full {
				cp.goLast()
			}
			cp.chargeQuota(result.Records.Length)
			if !s.isFollower() {
				cp.partition.traffic.BytesOut += int64(result.Records.Length)
			}
		case exceptional || cp.offset < cp.limit() || cp.awaitsISR():
			s.touched = append(s.touched, cp)
		default:
			cp.touched = false
		}
		if result.IsTurnedAway() {
			turnedAway = append(turnedAway, turnedAwayPartition{cp, result})
		} else if s.waiting.full || exceptional || result.Records.Length > 0 ||
			result.HighWatermark != cp.toldHighWatermark || result.LogStartOffset != cp.toldStartOffset {
			news = append(news, result)
		}
		cp.toldHighWatermark, cp.toldStartOffset = result.HighWatermark, result.LogStartOffset
	}
	// Kafka looks up all the ids before it looks for any partition.
	for _, isUnknownID := range []bool{true, false} {
		for _, t := range turnedAway {
			if (t.result.ErrorCode == kerr.UnknownTopicID.Code) != isUnknownID {
				continue
			}
			if news = append(news, t.result); s.waiting.full {
				t.goLast()
			}
		}
	}
	return news
}

type turnedAwayPartition struct {
	*cachedPartition
	result wire.FetchedPartition
}

func (cp *cachedPartition) awaitsISR() bool {
	return cp.session.isFollower() && !slices.Contains(cp.partition.leading.isr, cp.session.replica)
}

// limit is the offset below which the fetcher may read.
func (cp *cachedPartition) limit() int64 {
	if cp.session.isFollower() {
		return cp.partition.log.EndOffset()
	}
	if cp.session.waiting.committedOnly && !cp.partition.has(bugs.ReadPastLSO) {
		return cp.partition.log.LastStableOffset()
	}
	return cp.partition.log.HighWatermark()
}

func (cp *cachedPartition) read(maxBytes int, atLeastOne bool) wire.FetchedPartition {
	result := wire.FetchedPartition{
		Topic: cp.key.topic, TopicID: cp.key.topicID, Partition: cp.key.index,
		HighWatermark: -1, LastStableOffset: -1, LogStartOffset: -1,
	}
	diverging, refusal := cp.check()
	if refusal != nil {
		result.ErrorCode = refusal.Code
		return result
	}
	l := cp.partition.log
	result.PreferredReplica = cp.partition.preferredReplica(cp.session.waiting.rack, cp.offset)
	if diverging == nil && result.PreferredReplica == nil {
		if err := cp.readRecords(&result, maxBytes, atLeastOne); err != nil {
			result.ErrorCode, result.Records, result.Aborted = ErrorCode(err), host.Range{}, nil
			return result
		}
	}
	result.Diverging = diverging
	result.HighWatermark, result.LastStableOffset, result.LogStartOffset = l.HighWatermark(), l.LastStableOffset(), l.StartOffset()
	return result
}

func (cp *cachedPartition) readRecords(result *wire.FetchedPartition, maxBytes int, atLeastOne bool) (err error) {
	if cp.offset >= cp.limit() {
		if cp.session.waiting.committedOnly {
			result.Aborted = []abortedTransaction{}
		}
		return nil
	}
	if maxBytes < 0 {
		return kerr.UnknownServerError
	}
	if (maxBytes > 0 || atLeastOne) && !cp.isHeldBack() {
		result.Records, err = cp.partition.log.Read(cp.offset, cp.limit(), maxBytes, atLeastOne)
	}
	// Where there is room, but not for the first batch, Kafka gives no list.
	if err == nil && cp.session.waiting.committedOnly && (result.Records.Length > 0 || maxBytes == 0) {
		result.Aborted, err = cp.abortedIn(result.Records)
	}
	return err
}

// check says why the partition cannot be read from, or where the fetcher's log parts from ours.
func (cp *cachedPartition) check() (*wire.EpochEnd, *kerr.Error) {
	if cp.isForbidden() {
		return nil, kerr.TopicAuthorizationFailed
	}
	if err := cp.resolve(); err != nil {
		return nil, err
	}
	if err := cp.checkRole(); err != nil {
		return nil, err
	}
	l := cp.partition.log
	if cp.offset < l.StartOffset() {
		return nil, kerr.OffsetOutOfRange
	}
	if cp.lastFetchedEpoch >= 0 {
		epoch, end := l.EndOfEpoch(cp.lastFetchedEpoch)
		if epoch < 0 || end < 0 {
			return nil, kerr.OffsetOutOfRange
		}
		if epoch < cp.lastFetchedEpoch && !cp.partition.has(bugs.KIP279) || end < cp.offset {
			return &wire.EpochEnd{Epoch: epoch, EndOffset: end}, nil
		}
	}
	if cp.offset > l.EndOffset() {
		return nil, kerr.OffsetOutOfRange
	}
	return nil, nil
}

func (cp *cachedPartition) isForbidden() bool {
	mayRead := cp.session.waiting.MayRead
	if mayRead == nil {
		return false
	}
	if cp.session.waiting.version < topicIDVersion {
		return !mayRead(cp.key.topic)
	}
	topic := cp.session.manager.cluster.Image().TopicByID(cp.key.topicID)
	return topic != nil && !mayRead(topic.Name)
}

func (cp *cachedPartition) checkRole() *kerr.Error {
	s, p := cp.session, cp.partition
	if !s.isFollower() && s.waiting.version >= fetchFromFollowerVersion {
		return p.checkEpoch(cp.leaderEpoch)
	}
	if err := p.CheckLeader(cp.leaderEpoch); err != nil || !s.isFollower() {
		return err
	}
	if p.leading.follower(s.replica) == nil {
		return kerr.UnknownLeaderEpoch
	}
	// A fetch from an earlier incarnation says nothing of what the broker holds now (KIP-903).
	if broker := s.manager.cluster.Image().Broker(s.replica); broker != nil && s.brokerEpoch >= 0 && s.brokerEpoch < broker.Epoch {
		return kerr.NotLeaderForPartition
	}
	return nil
}

// resolve finds the replica that the key names.
func (cp *cachedPartition) resolve() *kerr.Error {
	if cp.partition != nil && !cp.partition.retired {
		return nil
	}
	cp.watch(nil)
	m, byID := cp.session.manager, cp.session.waiting.version >= topicIDVersion
	if byID && cp.topic == "" {
		topic := m.cluster.Image().TopicByID(cp.key.topicID)
		if topic == nil {
			return kerr.UnknownTopicID
		}
		cp.topic = topic.Name
	}
	p, err := m.Partition(event.TopicPartition{Topic: cp.topic, Partition: cp.key.index})
	if err != nil {
		return err
	}
	if byID && p.log.TopicID() != cp.key.topicID {
		return kerr.InconsistentTopicID
	}
	cp.watch(p)
	return nil
}

// ErrorCode is the protocol's code for an error of this package or of the log.
func ErrorCode(err error) int16 {
	if err == nil {
		return 0
	}
	if known, ok := errors.AsType[*kerr.Error](err); ok {
		return known.Code
	}
	return kerr.KafkaStorageError.Code
}
