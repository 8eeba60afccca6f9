package group

import (
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/workloads/internal/client"
	"github.com/brokerlab/brokerlab/workloads/internal/offsets"
)

// commit stores the member's positions, as they stand at each attempt. There is at most one of each kind at a time:
// periodic, before a rebalance, and the application's own.
type commit struct {
	// timeout is how long it is tried for. With none, it is tried once.
	timeout time.Duration
	// beforeRebalance makes it go only in a poll, when no record is half done, and retry after a stale epoch.
	beforeRebalance bool
	done            func(error)

	deadline time.Duration
	attempts
}

// Commit is Java's commitSync: it tries for default.api.timeout.ms. Done may run before it returns.
func (m *Member) Commit(done func(error)) {
	m.commit(&commit{timeout: m.config.apiTimeout, done: done})
	m.client.Step()
}

// IsCommitted reports whether the member has nothing new to commit.
func (m *Member) IsCommitted() bool {
	positions := m.Positions()
	return len(positions) == 0 || slices.Equal(positions, m.committed)
}

// Identity is Java's groupMetadata. It outlasts the membership, since a coordinator takes a transaction's offsets
// unchecked if they name no member.
func (m *Member) Identity() offsets.Identity {
	if m.config.incremental && m.protocol.holdsPartitions() {
		return m.id
	}
	return m.assignedAs
}

// Positions is what a commit would store now.
func (m *Member) Positions() []offsets.Offset {
	positions := make([]offsets.Offset, 0, len(m.owned))
	for _, o := range m.owned {
		if next, epoch, ok := m.consumer.Consumed(o.TopicPartition); ok {
			positions = append(positions, offsets.Offset{TopicPartition: o.TopicPartition, Next: next, LeaderEpoch: epoch})
		}
	}
	return positions
}

func (m *Member) commit(c *commit) {
	c.deadline = m.host.Now() + c.timeout
	m.commits = append(m.commits, c)
}

// commitBeforeRebalance calls done once the automatic commit, if there is one, has succeeded or been given up.
func (m *Member) commitBeforeRebalance(done func()) {
	if !m.config.AutoCommit {
		done()
		return
	}
	m.commit(&commit{timeout: m.config.maxPollInterval, beforeRebalance: true, done: func(error) { done() }})
}

func (m *Member) autoCommit() {
	if !m.config.AutoCommit || len(m.owned) == 0 || len(m.commits) > 0 || m.protocol.isRebalancing() ||
		!m.client.Reached(m.autoCommitAt) || m.coordinator.Ready() == nil {
		return
	}
	// The floor keeps a member with nothing to commit from going round without time passing.
	m.autoCommitAt = m.host.Now() + max(m.config.autoCommitInterval, time.Millisecond)
	m.client.Reached(m.autoCommitAt)
	m.commit(&commit{done: func(err error) {
		if err != nil && isRetriable(err) {
			m.autoCommitAt = m.host.Now() + m.config.Retry.Initial
		}
	}})
}

func (m *Member) sendCommits(polling bool) {
	for _, c := range slices.Clone(m.commits) {
		switch {
		case c.timeout > 0 && m.client.Reached(c.deadline):
			m.finish(c, kerr.RequestTimedOut)
		case m.isDue(&c.attempts) && (polling || !c.beforeRebalance):
			m.attempt(c)
		}
	}
}

func (m *Member) attempt(c *commit) {
	positions, sent := m.Positions(), m.id
	if len(positions) == 0 {
		m.finish(c, nil)
		return
	}
	refusal := m.fatal
	if refusal == nil {
		refusal = m.protocol.mayCommit()
	}
	if refusal != nil {
		m.store.Refuse(sent, positions, refusal)
		m.finish(c, refusal)
		return
	}
	n := m.coordinator.Ready()
	if n == nil {
		return
	}
	c.inFlight = true
	m.store.Commit(n, sent, positions, func(err error) {
		m.settle(&c.attempts, err)
		if err == nil {
			m.committed = positions
		} else {
			m.protocol.commitFailed(sent, err)
		}
		again := isRetriable(err) || c.beforeRebalance && errors.Is(err, kerr.StaleMemberEpoch)
		if !again || c.timeout == 0 {
			m.finish(c, err)
		}
	})
}

func (m *Member) finish(c *commit, err error) {
	if i := slices.Index(m.commits, c); i >= 0 {
		m.commits = slices.Delete(m.commits, i, i+1)
		c.done(err)
		m.client.WakeIn(0)
	}
}

// isRetriable holds for the errors after which the same request may succeed. Those of the client's own making do not.
func isRetriable(err error) bool {
	var code *kerr.Error
	return errors.As(err, &code) && client.IsRetriable(err)
}
