package workloads

import (
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/workloads/internal/consumer"
	"github.com/brokerlab/brokerlab/workloads/internal/group"
)

// handOffBacklog is how many records a hand-off worker may be behind before the loop waits for it.
const handOffBacklog = 1000

// recommitWait is the timeout of a poll that follows a failed commit.
const recommitWait = time.Second

type memberState int

const (
	memberPolling memberState = iota
	memberWorking
	memberCommitting
	memberLeaving
)

// member is the application of a consumer in a group. It polls, works, commits unless that is automatic, and polls again.
type member struct {
	group  *group.Member
	worker *worker
	state  memberState
	// allowedBacklog is the work that may be left when the loop goes on.
	allowedBacklog int
	manualCommit   bool
	pollTimeout    *host.Alarm
	polled         func([]consumer.Fetched)
	// closed is nil until the member is told to close.
	closed func()
}

func joinGroup(env *Env, name string, topics []string, config group.Config) (m *group.Member) {
	config.Group, config.Topics = name, topics
	if config.Instance != "" {
		config.Instance += "-" + env.Name
	}
	m = group.New(env.Host, config, env.record, consumer.Hooks{
		Moved: func(move consumer.Move) { m.Record(seekEntry(move)) },
		// A partition that cannot be read shows as the group's failure to drain.
		Failed: func(event.TopicPartition, error) {},
	})
	return m
}

func startMember(env *Env, spec ConsumerSpec, config group.Config) *member {
	m := &member{manualCommit: !config.AutoCommit, group: joinGroup(env, spec.Group, spec.Topics, config)}
	if spec.HandOff {
		m.allowedBacklog = handOffBacklog
	}
	m.worker = newWorker(env.Host, spec.Processing, m.group.Record, m.proceed)
	m.pollTimeout = host.NewAlarm(env.Host, m.group.EndPoll)
	m.polled = m.work
	m.poll()
	return m
}

func (m *member) poll() {
	if m.closed == nil {
		m.state = memberPolling
		m.group.Poll(m.polled)
		return
	}
	m.state = memberLeaving
	m.pollTimeout.Stop()
	m.leaveOnceIdle()
}

func (m *member) leaveOnceIdle() {
	if m.worker.backlog == 0 {
		m.group.Close(m.closed)
	}
}

func (m *member) work(fetched []consumer.Fetched) {
	m.state = memberWorking
	m.pollTimeout.Clear()
	for _, f := range fetched {
		entry := pollEntry(f)
		m.group.Record(entry)
		m.worker.add(f.Topic, f.Partition, entry.Records)
	}
	m.proceed()
}

// proceed goes on with the loop if it was waiting for the worker, and need wait no longer.
func (m *member) proceed() {
	switch {
	case m.state == memberLeaving:
		m.leaveOnceIdle()
	case m.state != memberWorking || m.worker.backlog > m.allowedBacklog:
	case m.manualCommit && !m.group.IsCommitted():
		m.state = memberCommitting
		m.group.Commit(func(err error) {
			if err != nil {
				m.pollTimeout.Set(recommitWait)
			}
			m.poll()
		})
	default:
		m.poll()
	}
}

// close lets the loop finish its round first. Call it once.
func (m *member) close(done func()) {
	m.closed = done
	if m.state == memberPolling {
		m.group.EndPoll()
	}
}
