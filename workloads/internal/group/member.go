// Package group is a deterministic member of a consumer group that behaves as the Java consumer does, under the
// classic protocol or the consumer protocol (KIP-848). Heartbeats go on whatever the application is doing.
// Partitions change hands, and automatic commits are made, only while it is in a poll.
package group

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
	"github.com/brokerlab/brokerlab/workloads/internal/consumer"
	"github.com/brokerlab/brokerlab/workloads/internal/offsets"
	"github.com/brokerlab/brokerlab/workloads/internal/oplog"
)

// closeTimeout is Java's default for close.
const closeTimeout = 30 * time.Second

// The reasons to leave, in Java's words, which the coordinator repeats.
const (
	reasonClosed      = "the consumer is being closed"
	reasonPollTimeout = "consumer poll timeout has expired."
)

// protocol is one way to stay in a group.
type protocol interface {
	step(polling bool)
	// isRebalancing reports whether the periodic commit must wait.
	isRebalancing() bool
	// holdsPartitions reports whether the member has reason to think that its partitions are still its own.
	holdsPartitions() bool
	// mayCommit gives the error with which the client refuses to send a commit, or nil.
	mayCommit() error
	commitFailed(sent offsets.Identity, err error)
	// leave tells the coordinator, if one is at hand, and calls done when there is nothing more to wait for.
	leave(reason string, done func())
}

// Member is a consumer that reads its group's share of some topics.
type Member struct {
	host        host.Host
	config      Config
	consumer    *consumer.Consumer
	client      *client.Client
	coordinator *client.Coordinator
	store       offsets.Store
	topics      []*client.Topic

	protocol protocol
	// id is who the member is now, and assignedAs who it was at its last assignment.
	id, assignedAs offsets.Identity
	// fatal is an error that Java's poll would throw for good. It ends the membership.
	fatal  error
	halted bool

	owned    []*ownership
	fetching attempts

	commits      []*commit
	autoCommitAt time.Duration
	// committed is what the last commit stored, since the assignment last changed.
	committed []offsets.Offset

	// polledAt is when the application was last in a poll.
	polledAt time.Duration
	poll     func([]consumer.Fetched)
	polled   func([]consumer.Fetched)
}

// attempts paces a request that is sent again and again, one at a time.
type attempts struct {
	inFlight bool
	failures int
	retryAt  time.Duration
}

// New returns a member that joins at its first poll. Of the hooks, it keeps Step for itself.
func New(h host.Host, config Config, record history.Recorder, hooks consumer.Hooks) *Member {
	m := &Member{host: h, config: config, polledAt: h.Now(), autoCommitAt: h.Now() + config.autoCommitInterval}
	m.consumer = consumer.New(h, config.Config, consumer.Hooks{Moved: hooks.Moved, Failed: hooks.Failed, Step: m.step})
	m.client = m.consumer.Client()
	m.coordinator = m.client.Coordinator(config.Group)
	for _, name := range config.Topics {
		m.topics = append(m.topics, m.client.Topic(name))
	}
	m.store = offsets.Store{Coordinator: m.coordinator, Log: &oplog.Log{Record: record}}
	m.polled = m.endPoll
	m.id.Generation = offsets.NoGeneration
	if config.Instance != "" {
		m.id.Instance = &m.config.Instance
	}
	if config.incremental {
		m.protocol = newIncremental(m)
	} else {
		m.protocol = &classic{Member: m, rejoin: true}
	}
	return m
}

// Record adds an entry to the history, under the member's present identity.
func (m *Member) Record(entry history.Entry) {
	entry.Group, entry.Member, entry.Generation = m.config.Group, m.id.Member, max(0, m.id.Generation)
	m.store.Log.Record(entry)
}

// Poll is as a consumer's. It also returns, with no records, when the assignment has changed.
func (m *Member) Poll(done func([]consumer.Fetched)) {
	m.poll = done
	m.consumer.Poll(m.polled)
}

// EndPoll makes the poll under way return.
func (m *Member) EndPoll() {
	m.consumer.EndPoll()
	m.client.Step()
}

func (m *Member) endPoll(fetched []consumer.Fetched) {
	m.polledAt = m.host.Now()
	m.client.WakeIn(m.config.maxPollInterval)
	m.poll(fetched)
}

// hasMissedPoll reports whether max.poll.interval.ms has run out.
func (m *Member) hasMissedPoll(polling bool) bool {
	return !polling && m.client.Reached(m.polledAt+m.config.maxPollInterval)
}

// Close abandons a poll, commits if commits are automatic, gives up the partitions and leaves. Done runs in a later turn.
func (m *Member) Close(done func()) {
	m.consumer.AbandonPoll()
	timeout := min(closeTimeout, m.config.RequestTimeout)
	end := host.NewAlarm(m.host, func() {
		m.revokeAll(false)
		m.consumer.Close()
		done()
	})
	end.Set(timeout)
	leave := func(error) {
		m.revokeAll(m.fatal != nil || !m.protocol.holdsPartitions())
		if m.fatal != nil {
			end.Set(0)
			return
		}
		m.protocol.leave(reasonClosed, func() { end.Set(0) })
	}
	m.commits = nil
	if m.config.AutoCommit {
		m.commit(&commit{timeout: timeout, done: leave})
	} else {
		leave(nil)
	}
	m.client.Step()
}

func (m *Member) step(polling bool) {
	if polling {
		m.polledAt = m.host.Now()
	}
	if m.fatal == nil {
		m.protocol.step(polling)
	}
	if m.fatal != nil && !m.halted {
		m.halted = true
		m.store.Log.Record(history.Entry{Type: history.Fail, Op: history.OpHalt, Reason: client.Reason(m.fatal)})
	}
	switch {
	case !polling:
	case m.fatal != nil:
		m.revokeAll(true)
	default:
		m.autoCommit()
		m.fetchCommitted()
	}
	m.sendCommits(polling)
}

// isDue reports whether the next attempt may go. If only its backoff is in the way, a step follows.
func (m *Member) isDue(a *attempts) bool {
	return !a.inFlight && (a.failures == 0 || m.client.Reached(a.retryAt))
}

// settle ends an attempt, and after an error backs off.
func (m *Member) settle(a *attempts, err error) {
	if err == nil {
		*a = attempts{}
		return
	}
	*a = attempts{failures: a.failures + 1, retryAt: m.host.Now() + m.config.Retry.After(a.failures, m.host.Rand())}
}

// isDenial holds for an ACL's refusal. Java's poll throws it, and the member stands for a service that logs that and joins again.
func isDenial(err error) bool {
	return client.IsAny(err, kerr.GroupAuthorizationFailed, kerr.TopicAuthorizationFailed)
}
