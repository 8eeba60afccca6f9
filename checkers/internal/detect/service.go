package detect

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/blame"
	"github.com/brokerlab/brokerlab/checkers/internal/chain"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

// maxDiagnosed is how many instances of a kind are looked into, since each takes a pass over the exchanges. The rest
// count under the cause of the last.
const maxDiagnosed = 500

// serviceFindings gathers the instances of one kind by their cause.
type serviceFindings struct {
	Findings
	count int
	last  blame.Diagnosis
}

func (f *serviceFindings) add(id string, at facts.Place, when time.Duration, diagnose func() blame.Diagnosis) {
	if f.count++; f.count <= maxDiagnosed {
		f.last = diagnose()
	}
	d := f.last
	finding := f.addBy(instance(at.TopicPartition, at.Offset, when), d.Grant, d.Cause, func(story *chain.Story) string { return story.Diagnosed(d) })
	if id != "" {
		finding.Inputs = append(finding.Inputs, id)
	}
}

// findInputs judges a service by what it made of each input that is in the log. One without an output is lost if the
// group has committed past it or, where nothing is committed, if a later one was done. Otherwise it is stalled.
//
// It does not check what an output holds, nor the order of outputs. An input that the cluster lost is a lost write.
func (d *Detector) findInputs() (lost, repeated, stalled Findings) {
	s := d.run.Service
	if s == nil || s.Reads == "" {
		return
	}
	if s.Settled == nil {
		lost.doubt("The service's outputs were never read.")
		return
	}
	var found struct{ lost, repeated, stalled serviceFindings }
	examiner := blame.New(d.run, d.rules)
	for _, p := range d.run.Partitions {
		if p.Topic != s.Reads {
			continue
		}
		inputs := slices.DeleteFunc(slices.Clone(p.Log), func(o facts.Observation) bool {
			return o.Send == nil || o.Send.Client.Lab || o.Send.Sent > s.Settled.Time
		})
		passed := history.OffsetIn(s.Settled.Offsets, p.TopicPartition)
		for _, o := range inputs {
			if len(s.Settled.Offsets) == 0 && len(s.Outputs[o.Record.ID]) > 0 {
				passed = o.Offset
			}
		}
		for _, o := range inputs {
			id, at := o.Record.ID, facts.Place{TopicPartition: p.TopicPartition, Offset: o.Offset}
			switch outputs := len(s.Outputs[id]); {
			case outputs > 1 && s.Guarantee != history.AtLeastOnce:
				found.repeated.add(id, at, o.Send.Sent, func() blame.Diagnosis { return examiner.RepeatedInput(id, at) })
			case outputs > 0, o.Send.Outcome() != history.OK:
			case o.Offset >= passed && (s.Guarantee != history.AtMostOnce || len(s.Outputs[inputs[len(inputs)-1].Record.ID]) == 0):
				found.stalled.add(id, at, o.Send.Sent, func() blame.Diagnosis { return examiner.StalledInput(o.Send, at) })
			case s.Guarantee != history.AtMostOnce:
				found.lost.add(id, at, o.Send.Sent, func() blame.Diagnosis { return examiner.LostInput(id, at) })
			}
		}
	}
	if found.lost.count+found.stalled.count > 0 && d.mayHaveRemovedOutputs() {
		lost.doubt("Some inputs have no output, and retention or compaction in " + s.Writes + " may be why.")
		return lost, found.repeated.Findings, stalled
	}
	return found.lost.Findings, found.repeated.Findings, found.stalled.Findings
}

func (d *Detector) mayHaveRemovedOutputs() bool {
	s := d.run.Service
	topic := d.run.Topic(s.Writes)
	return s.Writes != "" && (topic.Compacted || topic.RetentionBytes != facts.Unlimited || topic.Retention < s.Settled.Time+time.Minute ||
		slices.ContainsFunc(d.run.Account.Fired(fault.DeleteRecords), func(f *fold.Fault) bool { return f.Topic == s.Writes }))
}

// findOutputs judges a service that only produces. Each record that was acknowledged must stand where its answer said,
// and so must each that its idempotent producer went past. Unless its guarantee is at-least-once, none may stand twice.
//
// It cannot see a record that the service never sent, or gave up on.
func (d *Detector) findOutputs() (lost, repeated Findings) {
	s := d.run.Service
	if s == nil || s.Reads != "" {
		return
	}
	if s.Settled == nil {
		lost.doubt("The service's outputs were never read.")
		return
	}
	var found struct{ lost, repeated serviceFindings }
	examiner, copies, judged := blame.New(d.run, d.rules), map[string]int{}, map[string]bool{}
	for _, o := range s.Outputs[""] {
		copies[o.Record.ID]++
	}
	for _, e := range s.Exchanges {
		for i := 0; i < len(e.Records) && e.Topic == s.Writes; i++ {
			id := e.Records[i].ID
			if judged[id] {
				continue
			}
			tries, stored := s.Tries(id), 0
			for _, try := range tries {
				if !judged[try.Record.ID] {
					judged[try.Record.ID], stored = true, stored+copies[try.Record.ID]
				}
			}
			last, acked := tries[len(tries)-1], slices.DeleteFunc(slices.Clone(tries), func(o facts.Output) bool { return !o.IsAcked() })
			switch {
			case stored > max(1, len(acked)) && len(tries) > len(acked) && s.Guarantee != history.AtLeastOnce:
				found.repeated.add("", last.Place(), last.Time, func() blame.Diagnosis { return examiner.RepeatedOutput(id) })
			case stored > 0 || s.Guarantee == history.AtMostOnce || slices.ContainsFunc(acked, s.IsStored):
			case len(acked) > 0 || examiner.Skipper(last) != nil:
				found.lost.add("", last.Place(), last.Time, func() blame.Diagnosis { return examiner.LostOutput(id) })
			}
		}
	}
	if found.lost.count > 0 && d.mayHaveRemovedOutputs() {
		lost.doubt("Some acknowledged records are gone, and retention or compaction in " + s.Writes + " may be why.")
		return lost, found.repeated.Findings
	}
	return found.lost.Findings, found.repeated.Findings
}

// ServiceCrashes finds what a guest's host saw of it. An exit with any status is the service's own choice, and no crash.
func (d *Detector) ServiceCrashes() Findings {
	var found serviceFindings
	for _, e := range d.run.Account.Events {
		if crash, ok := e.Event.(event.Crashed); ok && d.run.Service != nil {
			found.add("", facts.Place{Offset: noOffset}, e.Time, func() blame.Diagnosis { return blame.New(d.run, d.rules).Crashed(e, crash) })
		}
	}
	return found.Findings
}
