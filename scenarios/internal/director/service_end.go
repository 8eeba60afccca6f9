package director

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/placement"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/workloads"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

const (
	// Once the service has done fresh inputs and fallen quiet, an input that it has committed past is given up on: after
	// shortQuiet if every process that fetched it is dead, and else after longQuiet, which outlasts clients' backoffs.
	shortQuiet = 1500 * time.Millisecond
	longQuiet  = 11 * time.Second
	// stallGrace is added to the service's own timeouts.
	stallGrace = 10 * time.Second
	// A partition whose last input is not done gets a fresh one after each freshPeriod without progress, up to maxFresh.
	freshPeriod = 2 * time.Second
	maxFresh    = 5
	// replicationWait bounds the wait for the last acknowledged records to become readable.
	replicationWait = 5 * time.Second
)

// outputs is what a service has made so far.
type outputs struct {
	entries []history.Entry
	done    map[string]bool
}

// settle waits for the service to finish its inputs, kills it, and records what it made. If the cluster lets none of
// that be read, it records nothing, and the run is undecided.
func (s *served) settle(clusterPatience time.Duration, then func()) {
	s.cluster.Run(func(a *admin.Client) error {
		why, err := "it only produces", s.awaitCluster(a, clusterPatience)
		if err == nil && s.feeder != nil {
			why, err = s.awaitInputs(a)
		}
		if s.cluster.EndServices(); err != nil {
			return err
		}
		s.host.After(clusterPatience, func() { a.Cancel(errors.New("the cluster does not answer")) })
		return s.recordOutputs(a, why)
	}, func(err error) {
		if s.feeder != nil {
			s.feeder.Close()
		}
		if err != nil {
			s.journal.Record(history.Entry{Type: history.Event, Event: event.Warning{Text: "the service's outputs could not be read: " + err.Error()}})
		}
		then()
	})
}

func (s *served) awaitCluster(a *admin.Client, patience time.Duration) error {
	for deadline := s.host.Now() + patience; ; {
		lack := cmp.Or(s.cluster.CheckReady(), s.cluster.CheckInSync(""))
		if lack == nil || s.host.Now() > deadline {
			return lack
		}
		if err := a.Sleep(lookPeriod); err != nil {
			return err
		}
	}
}

// awaitInputs returns why it waits no longer.
func (s *served) awaitInputs(a *admin.Client) (why string, err error) {
	s.feeder.Pause()
	partitions := s.cluster.View().PartitionsOf(s.Reads)
	for _, tp := range partitions {
		s.feeder.Feed(tp.Partition)
	}
	// A request that a fault has held up still arrives.
	progressed := s.target.Clock()
	for _, f := range s.scenario.Faults {
		progressed = max(progressed, s.target.Clock()+min(f.By, time.Minute)-shortQuiet)
	}
	for done, fresh, fed := 0, 0, s.target.Clock(); ; {
		began := s.target.Clock()
		found, err := s.collect(a)
		if err != nil {
			return "", err
		}
		now := s.target.Clock()
		if len(found.done) > done {
			done, progressed = len(found.done), max(progressed, now)
		}
		missing, behind := s.owed(found)
		switch idle := now - progressed; {
		case len(missing) == 0:
			return "every input was done", nil
		case len(behind) == 0 && s.Guarantee == history.AtMostOnce:
			return "fresh inputs were done", nil
		case len(behind) == 0 && s.hasPassed(a, missing, min(idle, now-s.recorder.LastEntry)):
			return "it had done fresh inputs, and had committed past the rest", nil
		case s.isPatienceOver(a, progressed):
			if stalled := s.hooks.Service.Stalled; stalled != nil {
				stalled()
			}
			return fmt.Sprintf("it had done nothing for %v, which outlasts its own timeouts", idle.Round(time.Second)), a.Sleep(lookPeriod)
		case min(idle, now-fed) > freshPeriod && fresh < maxFresh:
			// A rebalance that followed the healing may have cost the last ones too.
			for _, partition := range behind {
				s.feeder.Feed(partition)
			}
			fresh, fed = fresh+1, now
		}
		if err := a.Sleep(max(lookPeriod, 4*(now-began), min((now-progressed)/10, time.Second))); err != nil {
			return "", err
		}
	}
}

// owed lists the inputs that are not done, and the partitions whose last input is among them.
func (s *served) owed(found outputs) (missing []workloads.Input, behind []int32) {
	lastIsMissing := map[int32]bool{}
	for _, input := range s.feeder.Inputs {
		if lastIsMissing[input.Partition] = !found.done[input.ID] && (input.Acked || !input.Ended); lastIsMissing[input.Partition] {
			missing = append(missing, input)
		}
	}
	maps.DeleteFunc(lastIsMissing, func(_ int32, isMissing bool) bool { return !isMissing })
	return missing, slices.Sorted(maps.Keys(lastIsMissing))
}

// hasPassed reports whether nothing can bring the service back to some inputs, after it has been quiet for a while.
func (s *served) hasPassed(a *admin.Client, inputs []workloads.Input, quiet time.Duration) bool {
	if quiet < shortQuiet || s.group() == "" {
		return false
	}
	committed, err := a.Committed(s.group())
	for _, input := range inputs {
		tp := event.TopicPartition{Topic: s.Reads, Partition: input.Partition}
		holdsIt := func(p *process) bool { return !p.ended && p.HasFetched(tp, input.Offset) }
		if err != nil || !input.Acked || history.OffsetIn(committed, tp) <= input.Offset || quiet < longQuiet && slices.ContainsFunc(s.processes, holdsIt) {
			return false
		}
	}
	// A dead process's transaction hides what follows it until it times out, also in a topic between two of the service's stages.
	for _, topic := range slices.Sorted(maps.Keys(s.cluster.View().Topics())) {
		for _, tp := range s.cluster.View().PartitionsOf(topic) {
			if placement.IsInternal(topic) {
				break
			}
			if isOpen, err := a.HasOpenTransaction(tp); isOpen || err != nil {
				return false
			}
		}
	}
	return true
}

// isPatienceOver reports whether the service has done nothing for longer than its timeouts. They count afresh from the
// end of a rebalance, unless the rebalances outlast their own timeout too.
func (s *served) isPatienceOver(a *admin.Client, progressed time.Duration) bool {
	brokers := settings.Broker.Values(s.scenario.Cluster.Config)
	patience := s.recorder.Timeout + stallGrace
	for _, p := range s.processes {
		if len(p.Memberships) > 0 && p.Memberships[0].ConsumerProtocol {
			patience = max(patience, brokers.Millis("group.consumer.session.timeout.ms")+stallGrace)
		}
	}
	if s.target.Clock() > progressed+patience && s.group() != "" {
		if group, err := a.DescribeGroup(s.group()); err == nil && group.IsRebalancing() {
			s.seenRebalancing = s.target.Clock()
		}
	}
	free := min(max(progressed, s.seenRebalancing, s.recorder.LastAssignment), progressed+patience+s.recorder.RebalanceTimeout)
	return s.target.Clock() > free+patience
}

// collect reads what the service has made, as its users would see it.
func (s *served) collect(a *admin.Client) (found outputs, err error) {
	switch s.doneBy() {
	case history.InStdout:
		return outputs{done: s.printed}, nil
	case history.InResults:
		found.entries, err = s.readResults(a)
	default:
		found.entries, err = s.readTopic(a, true)
	}
	found.done = map[string]bool{}
	for _, e := range found.entries {
		for _, r := range e.Records {
			if r.Source != "" {
				found.done[r.Source] = true
			}
		}
	}
	return found, err
}

// resultTries allows for a database that a running or killed instance has locked.
const resultTries = 20

func (s *served) readResults(a *admin.Client) ([]history.Entry, error) {
	for try := 1; ; try++ {
		var text []byte
		var failure error
		if err := a.Await(func(done func()) { s.host.Background(func() { text, failure = s.hooks.Service.Results() }, done) }); err != nil {
			return nil, err
		}
		if failure == nil {
			entry := history.Entry{Type: history.Output}
			for line := range bytes.Lines(text) {
				entry.Records = append(entry.Records, outputsFor(s.recorder.IDs.In(line))...)
			}
			return []history.Entry{entry}, nil
		}
		if err := a.Sleep(lookPeriod); err != nil || try == resultTries {
			return nil, cmp.Or(err, failure)
		}
	}
}

func (s *served) readTopic(a *admin.Client, committedOnly bool) (entries []history.Entry, err error) {
	for _, tp := range s.cluster.View().PartitionsOf(s.Writes) {
		entries = append(entries, history.Entry{Type: history.Output, Topic: tp.Topic, Partition: tp.Partition, ReadCommitted: committedOnly})
	}
	records, err := a.Read(s.Writes, committedOnly)
	for _, r := range records {
		read := batch.Record{Offset: r.Offset, Timestamp: r.Timestamp.UnixMilli(), Key: r.Key, Value: r.Value}
		for _, h := range r.Headers {
			read.Headers = append(read.Headers, batch.Header(h))
		}
		if int(r.Partition) < len(entries) { // The service may have added one meanwhile.
			entries[r.Partition].Records = append(entries[r.Partition].Records, s.recorder.IDs.Describe(read)...)
		}
	}
	return entries, err
}

func (s *served) recordOutputs(a *admin.Client, why string) error {
	// The last exchanges of the processes are on their way to the director's turns.
	if err := a.Await(s.machine.Post); err != nil {
		return err
	}
	deadline := s.host.Now() + replicationWait
	for _, tp := range s.cluster.View().PartitionsOf(s.Writes) {
		if err := a.Persist(func() error {
			end, err := a.HighWatermark(tp)
			if err == nil && end < s.recorder.Written[tp] && s.host.Now() < deadline {
				return admin.Passing(errors.New("acknowledged records have yet to be replicated"))
			}
			return err
		}); err != nil {
			return err
		}
	}
	found, err := s.collect(a)
	if err == nil && s.Writes != "" {
		var all []history.Entry
		all, err = s.readTopic(a, false)
		found.entries = append(found.entries, all...)
	}
	end := history.Entry{Type: history.Settled, Reason: why}
	if err == nil && s.group() != "" {
		err = a.Persist(func() (err error) {
			end.Offsets, err = a.Committed(s.group())
			return err
		})
	}
	if err != nil {
		return err
	}
	for _, entry := range append(found.entries, end) {
		s.journal.Record(entry)
	}
	return nil
}
