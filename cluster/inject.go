package cluster

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

// ErrNobody says that a fault has nothing to act on at present, such as the leader of a partition that has none.
var ErrNobody = admin.ErrNotFound

// ErrEnded is why a fault, or a job, was given up before it had taken effect.
var ErrEnded = errors.New("the run has ended")

// machineVerbs holds the verbs that take effect at once. The rest are in adminVerbs.
func machineVerbs() map[string]func(*Cluster, *firing) error {
	return map[string]func(*Cluster, *firing) error{
		fault.Kill:         takeDown((*node).kill),
		fault.Stop:         takeDown((*node).stop),
		fault.PowerLoss:    takeDown((*node).losePower),
		fault.Wipe:         (*Cluster).wipe,
		fault.Pause:        (*Cluster).pause,
		fault.Start:        (*Cluster).start,
		fault.Roll:         (*Cluster).roll,
		fault.PacketLoss:   (*Cluster).losePackets,
		fault.Isolate:      (*Cluster).isolate,
		fault.Partition:    (*Cluster).partition,
		fault.Delay:        (*Cluster).delay,
		fault.DropResponse: (*Cluster).dropResponse,
		fault.Refuse:       (*Cluster).refuse,
		fault.Throttle:     (*Cluster).throttle,
		fault.DiskFull:     (*Cluster).fillDisk,
		fault.DiskSlow:     (*Cluster).slowDisk,
		fault.Corrupt:      (*Cluster).corrupt,
		fault.ClockJump:    (*Cluster).jumpClock,
	}
}

// firing is one injection of a fault.
type firing struct {
	fault.Plan
	// scheduled means that nobody waits for an answer. Such a fault waits for the cluster where one by hand would fail.
	scheduled bool
	// nodes, far and sides are those that the fault's Who, From and Sides resolved to.
	nodes, far []*node
	sides      [][]*node
	record     history.FaultRecord
	undos      []func()
	since      time.Duration
	expiry     host.Timer
	// holdsDown is set if the fault keeps its nodes from running.
	holdsDown bool
	// awaitsRequest is set while a fault on single requests has yet to meet one.
	awaitsRequest bool
	tookEffect    bool
	// tallies count the connections that a fault on links has met, and requests what one on single requests has.
	tallies  []func() int
	requests int
	// unfinished says how far a composite fault has got, until it has taken all its steps.
	unfinished string
	// blamed are the servers that it charges to the cluster's budget.
	blamed []*node
	// armed is set on what stands in for a fault by hand until its event. The firing that it is the forerunner of takes its id.
	armed      bool
	forerunner *firing
	// elected holds the partitions to which it gave a new leader.
	elected []event.TopicPartition
}

func (f *firing) onUndo(fn func()) { f.undos = append(f.undos, fn) }

// Inject brings a fault about now, and gives done the fault as it then stands: at once, or in a later turn. The error
// is a *fault.Error if the fault is malformed or names what does not exist, and wraps ErrNobody if it means nobody at
// present. Cancel gives up on an administrator's request, which may take effect all the same. A fault that has
// an On is armed, and fires at its event.
func (c *Cluster) Inject(f fault.Fault, done func(Standing, error)) (cancel func(cause error)) {
	scope := c.scope
	scope.Topics, scope.Started = c.view.Topics(), namesOf(c.nodes)
	plan, err := scope.Parse(f)
	if err == nil {
		err = cmp.Or(CheckTrigger(f), c.can.Check(plan))
	}
	if err != nil {
		done(Standing{}, err)
		return func(error) {}
	}
	if f.On != "" {
		done(c.standing(c.arm(plan)), nil)
		return func(error) {}
	}
	injected := &firing{Plan: plan}
	return c.fire(injected, func(err error) {
		if injected.record.ID == 0 {
			done(Standing{}, err)
		} else {
			done(c.standing(injected), err)
		}
	})
}

// fire resolves a fault's selectors, carries it out and records it. A fault on single requests is recorded when it
// meets its first, and as never fired if it is undone before then.
func (c *Cluster) fire(f *firing, done func(error)) (cancel func(cause error)) {
	f.record = history.RecordOf(f.Plan)
	if f.Verb.Control == fault.Admin && !c.hasModels(f) {
		return c.administer(f, done)
	}
	if err := c.act(f); err != nil {
		f.revert()
		done(err)
		return func(error) {}
	}
	c.enlist(f, c.target.Clock())
	if f.Verb.Name == fault.Start && c.can.ExternalClients {
		for _, spent := range filter(c.active, func(other *firing) bool { return other.holdsDown && len(other.upon()) == 0 }) {
			c.undo(spent)
		}
	}
	done(nil)
	return func(error) {}
}

func (c *Cluster) act(f *firing) error {
	if f.Verb.Control == fault.Admin {
		return c.addGuestClients(f)
	}
	starting := f.Verb.Name == fault.Start
	if starting {
		if err := c.addMissing(f.Who); err != nil {
			return err
		}
	}
	if err := c.resolveAll(f, starting); err != nil {
		return err
	}
	if f.scheduled {
		if err := cmp.Or(c.checkCalled(f), c.checkBudget(f)); err != nil {
			return err
		}
	}
	f.record.Nodes, f.record.Text = namesOf(f.nodes), f.describe()
	inject := machineVerbs()[f.Verb.Name]
	if c.can.Servers&f.Verb.Control == 0 && f.Verb.Control != fault.Processes {
		return c.command(f, inject)
	}
	return inject(c, f)
}

// enlist puts a fault in force, as of a time.
func (c *Cluster) enlist(f *firing, at time.Duration) {
	if f.forerunner != nil {
		f.record.ID, c.active = f.forerunner.record.ID, without(c.active, []*firing{f.forerunner})
		c.post(f.forerunner.revert)
	} else {
		c.lastFault++
		f.record.ID = c.lastFault
	}
	f.since = c.target.Clock()
	for _, n := range f.blamed {
		n.blamedFor = append(n.blamedFor, f)
	}
	if !f.Verb.Permanent {
		c.active = append(c.active, f)
	}
	if !f.awaitsRequest {
		c.recordFault(f, history.Injected, at)
	}
	if f.Fault.For > 0 {
		f.expiry = c.director.After(f.Fault.For, func() { c.Undo(f.record.ID) })
	}
}

// describe says the fault with the names of its nodes, and what it called them if that was something else.
func (f *firing) describe() string {
	resolved := f.Fault
	resolved.Who = namesOf(f.nodes)
	if len(f.Who) == 0 || slices.Equal(resolved.Who, f.Fault.Who) {
		return f.Fault.String()
	}
	resolved.Who = []string{strings.Join(resolved.Who, ", ") + " as " + strings.Join(f.Fault.Who, ", ")}
	return resolved.String()
}

// Undo ends the fault that has an id, and reports whether it was in force.
func (c *Cluster) Undo(id int) bool {
	found := filter(c.active, func(f *firing) bool { return f.record.ID == id })
	for _, f := range found {
		c.CheckAgreement()
		c.undo(f)
	}
	return len(found) > 0
}

func (f *firing) revert() {
	for _, undo := range f.undos {
		undo()
	}
}

func (c *Cluster) undo(f *firing) {
	i := slices.Index(c.active, f)
	if i < 0 {
		return
	}
	c.active = slices.Delete(c.active, i, i+1)
	if f.expiry != nil {
		f.expiry.Stop()
	}
	f.revert()
	phase := history.Undone
	if f.awaitsRequest {
		phase, f.awaitsRequest = history.NeverFired, false
	}
	c.recordFault(f, phase, c.target.Clock())
}

// HealAll undoes every fault that can be undone, and restarts the servers that have halted.
func (c *Cluster) HealAll() {
	if len(c.active) > 0 {
		c.CheckAgreement()
	}
	for _, f := range slices.Clone(c.active) {
		c.undo(f)
	}
	for _, n := range c.nodes {
		if !n.isClient() {
			n.boot()
		}
	}
}

// neverFired records a fault whose time, event or node never came, or whose request was never answered.
func (c *Cluster) neverFired(f *firing) {
	c.lastFault++
	f.record.ID = c.lastFault
	c.recordFault(f, history.NeverFired, c.target.Clock())
}

func (c *Cluster) recordFault(f *firing, phase history.Phase, at time.Duration) {
	record := f.record
	record.Phase, f.tookEffect = phase, f.tookEffect || phase == history.Injected
	c.record(history.Entry{Time: at, Type: history.Fault, Fault: &record})
}
