package director

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/net/wire"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
	"github.com/brokerlab/brokerlab/workloads"
	"github.com/brokerlab/brokerlab/workloads/admin"
	"github.com/brokerlab/brokerlab/workloads/service"
)

// Code is how a user's service runs.
type Code struct {
	// Program runs one instance.
	Program func(Instance) cluster.Program
	// Results, unless it is nil, returns a text with the ids of the inputs that are done. It may block.
	Results func() ([]byte, error)
	// Stalled, unless it is nil, has each instance print what it is waiting for.
	Stalled func()
}

// Instance is one node of a service.
type Instance struct {
	Name      string
	Number    int
	Target    cluster.Target
	Bootstrap []string
	// Begin must be called, in the director's turn, as each of its processes starts.
	Begin func() Process
}

// Process hears what one run of an instance does. Its functions may be called on any goroutine, and do not wait.
type Process struct {
	// Observe takes each exchange with the broker of a name.
	Observe func(broker string, exchange wire.Exchange)
	// Stdout and Stderr each take the lines of one stream, one call at a time.
	Stdout, Stderr func(line []byte)
	// Refused takes the reason why one of its connections was turned away.
	Refused func(error)
	// Trouble takes what only a guest's host can see: a crash, or a try at an address that is not a broker's.
	Trouble func(event.Event)
	// Ended comes last. Crash is how it ended, if it did so unasked.
	Ended func(crash error)
}

// ErrService marks a run that could not begin, because its service did not do what it was said to.
var ErrService = errors.New("the service cannot be tested")

// What is kept of each stream of a process. Ids count beyond it too.
const (
	maxLines     = 5000
	maxLineBytes = 2000
	tailLines    = 12
)

// served is the scenario's service, as the director's turns know it.
type served struct {
	spec.Service
	*director
	recorder *service.Recorder
	feeder   *workloads.Feeder
	// processes holds the latest of each instance.
	processes []*process
	// printed holds the ids that instances have put on standard output.
	printed         map[string]bool
	seenRebalancing time.Duration
	// crashed says that the run has a finding already, so that a service which never works is not refused.
	crashed bool
}

type process struct {
	service.Life
	ended bool
	// crashes counts those of the instance so far. trouble is the last of them, and refusal why it could not connect.
	crashes          int
	trouble, refusal error
	tail             []string
}

func (d *director) declareService(clients *cluster.Clients) *served {
	s := &served{Service: d.scenario.Services[0], director: d, printed: map[string]bool{}}
	clients.Service = onWire{s}
	clients.Program = func(name string) cluster.Program {
		_, number, _ := fault.SplitName(name)
		return d.hooks.Service.Program(Instance{name, number, d.target, d.bootstrap, func() Process { return s.begin(name) }})
	}
	return s
}

// declaration is nil if there is no service.
func (s *served) declaration() *history.Service {
	if s == nil {
		return nil
	}
	return &history.Service{Name: s.Name, Instances: s.Count, Reads: s.Reads, Writes: s.Writes, Group: s.group(), Guarantee: s.Guarantee, DoneBy: s.doneBy()}
}

func (s *served) doneBy() string {
	switch {
	case s.Reads == "":
		return ""
	case s.Writes != "":
		return history.InTopic
	case s.hooks.Service.Results != nil:
		return history.InResults
	}
	return history.InStdout
}

func (s *served) group() string {
	if s.Group != "" || len(s.recorder.Groups) == 0 {
		return s.Group
	}
	return s.recorder.Groups[0]
}

// processOf is nil for an instance that has never started.
func (s *served) processOf(instance string) *process {
	if i := slices.IndexFunc(s.processes, func(p *process) bool { return p.Client == instance }); i >= 0 {
		return s.processes[i]
	}
	return nil
}

func (s *served) begin(instance string) Process {
	p := &process{Life: service.Life{Life: history.Life{Client: instance, Incarnation: 1}}}
	if old := s.processOf(instance); old == nil {
		s.processes = append(s.processes, p)
	} else {
		p.Incarnation, p.crashes, p.trouble, p.refusal, p.tail = old.Incarnation+1, old.crashes, old.trouble, old.refusal, old.tail
		s.processes[slices.Index(s.processes, old)] = p
	}
	return Process{
		Observe: func(broker string, exchange wire.Exchange) {
			id, _ := fault.BrokerID(broker)
			s.machine.Post(func() { s.recorder.Observe(&p.Life, history.NodeOf(id), exchange) })
		},
		Stdout: s.printer(p, false), Stderr: s.printer(p, true),
		Refused: func(err error) { s.machine.Post(func() { p.refusal = err }) },
		Trouble: func(e event.Event) { s.noteTrouble(p, e) },
		Ended:   func(crash error) { s.machine.Post(func() { s.ended(p, crash) }) },
	}
}

func (s *served) noteTrouble(p *process, e event.Event) {
	entry := history.Entry{Time: s.target.Clock(), Type: history.Event, Client: p.Client, Incarnation: p.Incarnation, Event: e}
	s.machine.Post(func() {
		if _, isCrash := e.(event.Crashed); isCrash {
			s.crashed = true
		} else {
			p.refusal = errors.New(e.String())
		}
		s.journal.Add(entry)
	})
}

func (s *served) printer(p *process, stderr bool) func([]byte) {
	lines, countsIDs, ids := 0, !stderr && s.doneBy() == history.InStdout, s.recorder.IDs
	return func(line []byte) {
		entry := history.Entry{Time: s.target.Clock(), Client: p.Client, Incarnation: p.Incarnation}
		if countsIDs {
			s.notePrinted(entry, ids.In(line))
		}
		if realm := s.target.Realm(); realm.HasTLS() {
			line = bytes.ReplaceAll(line, []byte(realm.Password(s.Name)), []byte("[hidden]"))
		}
		text := string(line[:min(len(line), maxLineBytes)])
		if lines++; lines == maxLines {
			text = fmt.Sprintf("(brokerlab keeps only the first %d lines of a stream)", maxLines)
		}
		if lines <= maxLines {
			entry.Type, entry.Event = history.Event, event.Printed{Text: text, Stderr: stderr}
			s.machine.Post(func() {
				p.tail = append(p.tail[max(0, len(p.tail)+1-tailLines):], text)
				s.journal.Add(entry)
			})
		}
	}
}

func (s *served) notePrinted(entry history.Entry, ids []string) {
	if len(ids) == 0 {
		return
	}
	entry.Type, entry.Records = history.Output, outputsFor(ids)
	s.machine.Post(func() {
		for _, id := range ids {
			s.printed[id] = true
		}
		s.journal.Add(entry)
	})
}

func outputsFor(ids []string) (records []history.Record) {
	for _, id := range ids {
		records = append(records, history.Record{Offset: -1, ID: id, Source: id})
	}
	return records
}

// A dead process's members are removed after reapDelay, and no longer tried for after reapTimeout.
const (
	reapDelay   = 300 * time.Millisecond
	reapTimeout = 15 * time.Second
)

// ended does at once what the coordinator would when the process's session ran out. A dead process does nothing in
// between, so this only spares the run 45 s of waiting. A static member is left, since its successor is meant to find it.
func (s *served) ended(p *process, crash error) {
	if p.ended = true; crash != nil {
		p.crashes, p.trouble = p.crashes+1, crash
	}
	job := s.cluster.Run(func(a *admin.Client) error {
		err := a.Sleep(reapDelay)
		for _, m := range p.Memberships {
			if err == nil && !m.Static {
				err = a.Persist(func() error {
					return a.RemoveMember(admin.GroupNamed(m.Group, m.ConsumerProtocol), m.ID, "its process has ended")
				})
			}
		}
		return err
	}, func(error) {}) // Its session still runs out.
	s.host.After(reapTimeout, func() { job.Cancel(cluster.ErrEnded) })
}

// onWire implements cluster.Service.
type onWire struct{ s *served }

func (w onWire) Group() string { return w.s.group() }

func (w onWire) MemberID(instance string) (id string) {
	for _, m := range cmp.Or(w.s.processOf(instance), &process{}).Memberships {
		if m.Group == w.s.group() {
			id = m.ID
		}
	}
	return id
}
