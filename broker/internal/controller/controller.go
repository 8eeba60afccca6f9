package controller

import (
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/broker/internal/quorum"
	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/rare"
	"github.com/brokerlab/brokerlab/net/security"
)

// maxHeldAnswers bounds the answers that wait for a commit. Past it, requests are refused as by a standby.
const maxHeldAnswers = 10_000

// Config is what a controller starts with.
type Config struct {
	Quorum quorum.Config
	// Settings is the node's checked properties.
	Settings map[string]string
	Bugs     bugs.Set
	// FirstUsers are those with whom a new cluster begins.
	FirstUsers []security.SaltedPassword
}

// Controller is a voter of the metadata quorum. It is the active controller while that voter leads.
type Controller struct {
	host      host.Host
	config    Config
	voter     *quorum.Voter
	committed metadata.Image
	// active is nil on a standby. Its image runs ahead of the committed one by the entries in flight.
	active *state
	held   []heldAnswer
	expiry *host.Alarm
}

// heldAnswer is an answer that must not be sent until the log is committed up to offset.
type heldAnswer struct {
	offset  uint64
	send    func()
	abandon func()
}

// Start joins the quorum. The caller serves the operations, and the voter's requests, on the controller listener.
func Start(h host.Host, config Config) *Controller {
	c := &Controller{host: h, config: config}
	c.expiry = host.NewAlarm(h, func() { c.decide((*state).expireSession) })
	c.voter = quorum.Start(h, config.Quorum, machine{c})
	c.startBalancing()
	return c
}

// Voter is this controller's member of the quorum.
func (c *Controller) Voter() *quorum.Voter { return c.voter }

// Image is the metadata that is committed. It is the same Image for the controller's whole life.
func (c *Controller) Image() *metadata.Image { return &c.committed }

// IsActive is false for a standby.
func (c *Controller) IsActive() bool { return c.active != nil }

// StepDown hands the quorum to another voter, if this one leads it, and calls done in a later turn.
func (c *Controller) StepDown(done func()) { c.voter.StepDown(done) }

// decide runs an operation and proposes its decisions as one entry. It reports whether this controller is active.
func (c *Controller) decide(operation func(*state)) bool {
	if c.active == nil {
		return false
	}
	records := c.active.run(c.voter.NextIndex(), c.host.Now(), operation)
	for _, path := range c.active.reached {
		c.host.Emit(path)
	}
	if len(records) > 0 {
		if _, ok := c.voter.Propose(metadata.Encode(records)); !ok {
			c.resign()
		}
	}
	if c.active == nil {
		return false
	}
	if _, oldest := c.active.oldestSession(); oldest != nil {
		c.expiry.Set(max(0, oldest.expires-c.host.Now()))
	}
	return true
}

func (c *Controller) releaseAnswers() {
	for len(c.held) > 0 && c.held[0].offset <= c.committed.Offset() {
		answer := c.held[0]
		c.held[0] = heldAnswer{}
		c.held = c.held[1:]
		answer.send()
	}
}

// resign forgets the decisions in flight. The next controller may still commit them, so NOT_CONTROLLER does not
// tell a caller that its request had no effect.
func (c *Controller) resign() {
	held := c.held
	c.active, c.held = nil, nil
	c.expiry.Clear()
	for _, answer := range held {
		c.host.Emit(rare.ControllerAbandonsAnswer)
		answer.abandon()
	}
}

// machine is the controller as its voter sees it.
type machine struct{ *Controller }

func (m machine) Apply(offset uint64, entry []byte) {
	records, _, err := m.committed.Replay(offset, entry)
	if err != nil {
		m.host.Exit(err)
		return
	}
	// A leader can die between committing an entry and applying it, so followers report what is new to them, and a
	// new leader what it catches up on.
	if m.voter.IsLeader() || !m.voter.IsReplay(offset) {
		for _, r := range records {
			if e := describe(&m.committed, r); e != nil {
				m.host.Emit(e)
			}
		}
	}
	m.releaseAnswers()
}

func (m machine) Restore(offset uint64, snapshot []byte) {
	if err := m.committed.Restore(offset, snapshot); err != nil {
		m.host.Exit(err)
	}
}

func (m machine) Snapshot() []byte { return m.committed.Snapshot() }

func (m machine) Lead(term uint64) {
	m.host.Emit(event.ControllerElected{Controller: m.config.Quorum.ID, Term: term})
	m.active = newState(m.committed.Clone(), m.config.Settings, m.host.Rand())
	m.active.bugs, m.active.firstUsers = m.config.Bugs, m.config.FirstUsers
	m.decide((*state).activate)
}

func (m machine) Resign() { m.resign() }
