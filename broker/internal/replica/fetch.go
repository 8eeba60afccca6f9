package replica

import (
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

// waitingFetch is a session's latest request. It waits while reply is set.
type waitingFetch struct {
	reply         func(*wire.FetchAnswer)
	version       int16
	full          bool
	committedOnly bool
	minBytes      int
	maxBytes      int
}

// Fetch serves a Fetch. It calls reply, perhaps before it returns, once there is enough to say or the request's
// wait is over. The answer is valid only during that call.
func (m *Manager) Fetch(req *kmsg.FetchRequest, reply func(*wire.FetchAnswer)) {
	replica, brokerEpoch := req.ReplicaID, int64(-1)
	if req.Version >= replicaStateVersion {
		replica, brokerEpoch = req.ReplicaState.ID, req.ReplicaState.Epoch
	}
	s, err := m.sessionFor(req, replica)
	if err != nil {
		reply(&wire.FetchAnswer{ErrorCode: err.Code})
		return
	}
	s.brokerEpoch, s.fetchedAt = brokerEpoch, m.host.Now()
	maxBytes := min(int(req.MaxBytes), m.tuning.maxAnswerBytes)
	s.waiting = waitingFetch{
		version: req.Version, full: req.SessionEpoch == openSession || req.SessionEpoch == noSession,
		minBytes: min(int(req.MinBytes), m.tuning.maxAnswerBytes), maxBytes: maxBytes,
		committedOnly: req.IsolationLevel == ReadCommitted && !s.isFollower(),
	}
	if s.isFollower() {
		s.reportProgress()
	}
	s.waiting.reply = reply
	if !s.tryAnswer(req.MaxWaitMillis <= 0 || len(s.all) == 0) {
		s.deadline.Set(time.Duration(req.MaxWaitMillis) * time.Millisecond)
	}
	m.settle()
}

// reportProgress tells each partition how far the follower has got.
func (s *session) reportProgress() {
	for _, in := range s.touched {
		if diverging, err := in.check(); err == nil && diverging == nil {
			in.partition.followerFetched(in.partition.leading.follower(s.replica), s, in.startOffset, in.offset)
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
	results, bytes := m.answerSpace[:0], 0
	for _, in := range s.touched {
		// The first batch goes out whatever its size, so that a reader can always get past it.
		result := in.read(min(int(in.maxBytes), s.waiting.maxBytes-bytes), bytes == 0)
		bytes += result.Records.Length
		must = must || result.ErrorCode != 0 || result.Diverging != nil
		results = append(results, result)
	}
	m.answerSpace = results
	if !must && bytes < s.waiting.minBytes {
		return false
	}
	answer := wire.FetchAnswer{SessionID: s.id, Partitions: s.conclude(results)}
	reply := s.waiting.reply
	s.waiting.reply = nil
	s.deadline.Clear()
	if s.id == 0 {
		s.end()
	}
	reply(&answer)
	return true
}

// conclude takes the result of each touched interest, and returns those that the fetcher must hear. Interests that
// need another look stay touched: first those that got nothing, so that a busy partition cannot starve the rest.
func (s *session) conclude(results []wire.FetchedPartition) []wire.FetchedPartition {
	var servedSpace [16]*interest
	served, looked, news := servedSpace[:0], s.touched, results[:0]
	s.touched = s.touched[:0]
	for i, in := range looked {
		result := results[i]
		exceptional := result.ErrorCode != 0 || result.Diverging != nil
		switch {
		case result.Records.Length > 0:
			served = append(served, in)
			in.chargeQuota(result.Records.Length)
			if !s.isFollower() {
				in.partition.traffic.BytesOut += int64(result.Records.Length)
			}
		case exceptional || in.offset < in.limit() || in.awaitsISR():
			s.touched = append(s.touched, in)
		default:
			in.touched = false
		}
		if s.waiting.full || exceptional || result.Records.Length > 0 ||
			result.HighWatermark != in.toldHighWatermark || result.LogStartOffset != in.toldStartOffset {
			news = append(news, result)
		}
		in.toldHighWatermark, in.toldStartOffset = result.HighWatermark, result.LogStartOffset
	}
	s.touched = append(s.touched, served...)
	return news
}

func (in *interest) awaitsISR() bool {
	return in.session.isFollower() && !slices.Contains(in.partition.leading.isr, in.session.replica)
}

// limit is the offset below which the interest may read.
func (in *interest) limit() int64 {
	if in.session.isFollower() {
		return in.partition.log.EndOffset()
	}
	if in.session.waiting.committedOnly && !in.partition.has(bugs.ReadPastLSO) {
		return in.partition.log.LastStableOffset()
	}
	return in.partition.log.HighWatermark()
}

func (in *interest) read(maxBytes int, atLeastOne bool) wire.FetchedPartition {
	result := wire.FetchedPartition{
		Topic: in.key.topic, TopicID: in.key.topicID, Partition: in.key.index,
		HighWatermark: -1, LastStableOffset: -1, LogStartOffset: -1,
	}
	diverging, refusal := in.check()
	if refusal != nil {
		result.ErrorCode = refusal.Code
		return result
	}
	l := in.partition.log
	if diverging == nil && in.offset < in.limit() && (maxBytes > 0 || atLeastOne) && !in.isHeldBack() {
		var err error
		if result.Records, err = l.Read(in.offset, in.limit(), maxBytes, atLeastOne); err != nil {
			result.ErrorCode = ErrorCode(err)
			return result
		}
	}
	if in.session.waiting.committedOnly {
		var err error
		if result.Aborted, err = in.abortedIn(result.Records); err != nil {
			result.ErrorCode, result.Records = ErrorCode(err), host.Range{}
			return result
		}
	}
	result.Diverging = diverging
	result.HighWatermark, result.LastStableOffset, result.LogStartOffset = l.HighWatermark(), l.LastStableOffset(), l.StartOffset()
	return result
}

// check says why the interest cannot be read from, or where the fetcher's log parts from ours.
func (in *interest) check() (*wire.EpochEnd, *kerr.Error) {
	if err := in.resolve(); err != nil {
		return nil, err
	}
	if err := in.checkRole(); err != nil {
		return nil, err
	}
	l := in.partition.log
	if in.offset < l.StartOffset() {
		return nil, kerr.OffsetOutOfRange
	}
	if in.lastFetchedEpoch >= 0 {
		epoch, end := l.EndOfEpoch(in.lastFetchedEpoch)
		if epoch < 0 || end < 0 {
			return nil, kerr.OffsetOutOfRange
		}
		if epoch < in.lastFetchedEpoch && !in.partition.has(bugs.KIP279) || end < in.offset {
			return &wire.EpochEnd{Epoch: epoch, EndOffset: end}, nil
		}
	}
	if in.offset > l.EndOffset() {
		return nil, kerr.OffsetOutOfRange
	}
	return nil, nil
}

func (in *interest) checkRole() *kerr.Error {
	s, p := in.session, in.partition
	if !s.isFollower() && s.waiting.version >= fetchFromFollowerVersion {
		return p.checkEpoch(in.leaderEpoch)
	}
	if err := p.CheckLeader(in.leaderEpoch); err != nil || !s.isFollower() {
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

// resolve points the interest at the replica that it names.
func (in *interest) resolve() *kerr.Error {
	if in.partition != nil && !in.partition.retired {
		return nil
	}
	in.watch(nil)
	m, name := in.session.manager, event.TopicPartition{Topic: in.key.topic, Partition: in.key.index}
	byID := in.session.waiting.version >= topicIDVersion
	if byID {
		topic := m.cluster.Image().TopicByID(in.key.topicID)
		if topic == nil {
			return kerr.UnknownTopicID
		}
		name.Topic = topic.Name
	}
	p, err := m.Partition(name)
	if err != nil {
		return err
	}
	if byID && p.log.TopicID() != in.key.topicID {
		return kerr.InconsistentTopicID
	}
	in.watch(p)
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
