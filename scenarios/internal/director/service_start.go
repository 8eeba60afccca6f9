package director

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/workloads"
	"github.com/brokerlab/brokerlab/workloads/admin"
	"github.com/brokerlab/brokerlab/workloads/service"
)

const (
	// stepTimeout is how long a service gets for each step of its start: to connect, to join, to fetch and to do an input.
	stepTimeout = 40 * time.Second
	// maxSessionWait bounds what is added to that while its group is still forming.
	maxSessionWait = 2 * time.Minute
	// maxEarlyCrashes ends the wait for an instance that does not stay up.
	maxEarlyCrashes = 3
	// assignmentRest lets a member find its position before the first input, which auto.offset.reset=latest needs.
	assignmentRest = 300 * time.Millisecond
	lookPeriod     = 100 * time.Millisecond
)

// start calls then once the service has shown that it works. Otherwise a run could pass without having tested it.
func (s *served) start(then func()) {
	s.recorder = service.NewRecorder(service.NewIDs(s.host.Rand()), s.journal.Add)
	s.cluster.StartClients(true)
	s.cluster.Run(func(a *admin.Client) error {
		if err := s.awaitStep(a, s.checkConnected); err != nil {
			return err
		}
		if s.Reads == "" {
			return s.awaitStep(a, s.checkWriting)
		}
		if err := s.awaitStep(a, s.checkFetching); err != nil {
			return err
		}
		input := s.nodes.Topics[slices.IndexFunc(s.nodes.Topics, func(t history.Topic) bool { return t.Name == s.Reads })]
		s.feeder = workloads.StartFeeder(s.labEnv(s.host, history.FeederName, 1), workloads.FeederSpec{Topic: input, Rate: s.Rate, Value: s.Value, IDs: s.recorder.IDs})
		return s.awaitStep(a, func() error { return s.checkWorking(a) })
	}, func(err error) {
		switch {
		case err == nil:
			then()
		case s.crashed:
			s.done(s.history(), nil)
		default:
			s.host.Exit(fmt.Errorf("%w: %w%s", ErrService, err, s.lastWords()))
		}
	})
}

func (s *served) awaitStep(a *admin.Client, check func() error) error {
	for began := s.host.Now(); ; {
		// One lost answer can leave a member behind that holds its group up for a whole session.
		lack, patience := check(), stepTimeout+min(s.recorder.Timeout, maxSessionWait)
		if i := slices.IndexFunc(s.processes, func(p *process) bool { return p.crashes >= maxEarlyCrashes }); i >= 0 {
			return fmt.Errorf("%s ended by itself %d times before the first fault", s.processes[i].Client, maxEarlyCrashes)
		}
		switch groups := s.recorder.Groups; {
		case s.Group != "" && len(groups) > 0 && !slices.Contains(groups, s.Group) && lack == nil:
			return fmt.Errorf("it uses the group %.100q, and not %.100q", groups[0], s.Group)
		case lack == nil:
			return nil
		case s.host.Now()-began > stepTimeout && !s.isRebalancing() || s.host.Now()-began > patience || s.crashed:
			return fmt.Errorf("after %v, %w", (s.host.Now() - began).Truncate(time.Second), lack)
		}
		if err := a.Sleep(lookPeriod); err != nil {
			return err
		}
	}
}

// isRebalancing reports whether an instance has asked to join a group, and has yet to get its first assignment.
func (s *served) isRebalancing() bool {
	return slices.ContainsFunc(s.processes, func(p *process) bool { return len(p.Memberships) > 0 && !p.Assigned })
}

// each objects to the first instance of which something does not hold.
func (s *served) each(holds func(*process) bool, lack string) error {
	if i := slices.IndexFunc(s.processes, func(p *process) bool { return !holds(p) }); i >= 0 {
		return fmt.Errorf("%s %s", s.processes[i].Client, lack)
	}
	return nil
}

func (s *served) checkConnected() error {
	return s.each(func(p *process) bool { return p.Connected },
		"has not connected. It must take the brokers' addresses from an argument {brokers}, or from KAFKA_BOOTSTRAP_SERVERS")
}

func (s *served) checkWriting() error {
	return s.each(func(p *process) bool { return slices.Contains(p.Acknowledged, s.Writes) },
		"has had no record acknowledged in "+s.Writes+". Check the topic's name. Under acks=0 there is nothing to judge it by")
}

func (s *served) checkFetching() error {
	if slices.ContainsFunc(s.processes, func(p *process) bool { return len(p.Memberships) > 0 }) {
		if err := s.each(func(p *process) bool { return p.Assigned }, "has not joined the group "+s.group()); err != nil {
			return err
		}
	}
	for _, tp := range s.cluster.View().PartitionsOf(s.Reads) {
		if !s.recorder.Fetching[tp] {
			return fmt.Errorf("no instance has joined a group and fetched from %s. Check the topic's name", tp.Name())
		}
	}
	if s.target.Clock() < s.recorder.LastAssignment+assignmentRest {
		return errors.New("its group is still rebalancing")
	}
	return nil
}

func (s *served) checkWorking(a *admin.Client) error {
	found, err := s.collect(a)
	if err != nil || len(found.done) > 0 {
		return err
	}
	return fmt.Errorf("no input's id, such as %s, has shown %s", s.recorder.IDs.Of(1), map[string]string{
		history.InTopic:   "in a key, value or header in " + s.Writes + ". Check the topic's name, and that the service can read the inputs' value",
		history.InResults: "in the results",
		history.InStdout:  "on its standard output. It must flush each line. If it writes a topic or a database, say so with --writes or --results",
	}[s.doneBy()])
}

// lastWords is what the most troubled instance printed last.
func (s *served) lastWords() (text string) {
	worst := slices.MaxFunc(s.processes, func(a, b *process) int { return cmp.Or(a.crashes-b.crashes, len(a.tail)-len(b.tail)) })
	for _, err := range []error{worst.refusal, worst.trouble} {
		if err != nil {
			text += fmt.Sprintf("\n%s: %v", worst.Client, err)
		}
	}
	if len(worst.tail) > 0 {
		text += fmt.Sprintf("\nThe output of %s ends:\n  %s", worst.Client, strings.Join(worst.tail, "\n  "))
	}
	return text
}
