// Package blame says why a user's service lost, repeated or stalled work, from the requests that crossed its wire.
//
// The verdict never depends on it. Seeks, revocations and processing do not cross the wire, so a [Cause] is the one
// that fits what did, and its words say what was seen:
//
//	4.200 s  enricher-1 fetched input 4819230000143
//	4.220 s  enricher-1 committed offset 38 of orders/2         past the input, with no output acknowledged
//	4.221 s  enricher-1 was killed                              so: commit-before-work, which is the service's
package blame

import (
	"fmt"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
)

// Party is whose a finding is.
type Party string

// The parties.
const (
	Service Party = "service"
	Client  Party = "client"
	Cluster Party = "cluster"
)

// Whose is a sentence that says so.
func (p Party) Whose() string {
	return map[Party]string{
		Service: "This is the service's own doing.",
		Client:  "This is the doing of the service's Kafka client.",
		Cluster: "This is the doing of the cluster and its settings.",
	}[p]
}

// Cause is one way in which a service goes wrong.
type Cause struct {
	// Name is the cause of results.
	Name  string
	Party Party
	// Meaning and Cure are sentences. A cause of the cluster's has the cure of its permit.
	Meaning, Cure string
}

var declared []*Cause

func declare(name string, party Party, meaning, cure string) *Cause {
	declared = append(declared, &Cause{name, party, meaning, cure})
	return declared[len(declared)-1]
}

// All lists every cause. The caller must not change it.
func All() []*Cause { return declared }

// Diagnosis is the cause of one instance of an anomaly.
type Diagnosis struct {
	*Cause
	// Grant is why Kafka may lose an acknowledged record, if that is the cause and it may.
	Grant permit.Grant
	// Example tells of the instance, without its last full stop. Steps are the exchanges that it rests on.
	Example string
	Steps   []Step
	// Until is the latest time at which a fault can have had a part.
	Until time.Duration
}

// Step is an entry in words.
type Step struct {
	Entry *history.Line
	At    time.Duration
	Text  string
}

// Examiner looks into one run.
type Examiner struct {
	*facts.Service
	run   *facts.Run
	rules *permit.Rules
}

// New takes a run that has a service.
func New(run *facts.Run, rules *permit.Rules) *Examiner { return &Examiner{run.Service, run, rules} }

func (d *Diagnosis) step(e *history.Line, at time.Duration, format string, args ...any) {
	d.Steps, d.Until = append(d.Steps, Step{e, at, fmt.Sprintf(format, args...)}), max(d.Until, at)
}

func (d *Diagnosis) conclude(cause *Cause, format string, args ...any) Diagnosis {
	d.Cause, d.Example = cause, d.Example+fmt.Sprintf(format, args...)
	return *d
}

// fate is what became of a request, to follow words about it.
func fate(e *history.Line) string {
	switch e.Reason {
	case "":
		return "was acknowledged"
	case history.Unanswered:
		return "got no answer"
	}
	return "was refused with " + e.Reason
}

// tellTries adds the first and the last two of the Produce requests of an output.
func (d *Diagnosis) tellTries(tries []facts.Output, what string) {
	for i, try := range tries {
		if i > 0 && i < len(tries)-2 {
			continue
		}
		text := fmt.Sprintf("%s sent %s to %s on %s, and it %s", try.Client, what, try.TopicPartition().Name(), try.Node, fate(try.Line))
		if try.IsAcked() {
			text += fmt.Sprint(" at offset ", try.Record.Offset)
		}
		if i > 0 {
			text += fmt.Sprintf(" (try %d)", i+1)
		}
		d.step(try.Line, try.Sent(), "%s", text)
	}
}

func (d *Diagnosis) tellCommit(commit *history.Line, at facts.Place) {
	d.step(commit, commit.Sent(), "%s committed offset %d of %s", commit.Client, history.OffsetIn(commit.Offsets, at.TopicPartition), at.Name())
}

func (d *Diagnosis) tellFetch(fetch *history.Line, id string, at facts.Place) {
	d.step(fetch, fetch.Time, "%s fetched input %s, at offset %d of %s", fetch.Client, id, at.Offset, at.Name())
}

// death is when the process of an entry ended, if it did so before the lab gave up on it.
func (x *Examiner) death(e *history.Line) (at time.Duration, died bool) {
	at = x.run.Account.Node(e.Client).EndAfter(e.Sent())
	return at, at < x.Settled.Time
}
