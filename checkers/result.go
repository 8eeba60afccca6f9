package checkers

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/internal/outcome"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// Version is the version of the result format.
const Version = 1

// Verdict is the judgement of a run.
type Verdict string

// The verdicts. Unknown means that a fault never fired or a check could not finish.
const (
	Pass    Verdict = "pass"
	Fail    Verdict = "fail"
	Unknown Verdict = "unknown"
)

// Worst is Fail if either is, or else Unknown if either is.
func (v Verdict) Worst(other Verdict) Verdict {
	if v == Fail || other == Pass {
		return v
	}
	return other
}

// Result is result.json. Check leaves TraceHash, SimulatedSeconds and WallSeconds to whoever ran the scenario.
type Result struct {
	Version  int     `json:"version"`
	Scenario string  `json:"scenario"`
	Target   string  `json:"target"`
	Seed     uint64  `json:"seed"`
	Verdict  Verdict `json:"verdict"`
	// Headline says what happened to the messages, in one line.
	Headline string `json:"headline"`
	// Reasons says why the verdict is not Pass, a sentence for each cause.
	Reasons []string `json:"reasons,omitempty"`
	// Undecided is those of the Reasons that say what a check could not judge.
	Undecided        []string `json:"-"`
	TraceHash        string   `json:"trace_hash,omitempty"`
	SimulatedSeconds float64  `json:"simulated_seconds"`
	WallSeconds      float64  `json:"wall_seconds"`
	Records          Records  `json:"records"`
	Report
	// Service is nil unless the run had one.
	Service *ServiceOutcome `json:"service,omitempty"`
	// UnavailableSeconds is the outcome's write outage.
	UnavailableSeconds float64   `json:"unavailable_seconds"`
	Anomalies          []Anomaly `json:"anomalies"`
	settings.Notice
}

// Records counts the workload's records, without the lab's own. Sent is the sum of Acked, Failed and Unknown.
type Records struct {
	Sent    int `json:"sent"`
	Acked   int `json:"acked"`
	Failed  int `json:"failed"`
	Unknown int `json:"unknown"`
	// Unchecked counts those of Acked that may be lost for all that the run shows: retention, a DeleteRecords or
	// compaction may have removed them, their transaction may have aborted, or their partition has no final read.
	Unchecked int `json:"unchecked"`
	// Consumed counts a record once for each time that a poll gave it to a consumer.
	Consumed int `json:"consumed"`
}

// Anomaly is every instance of one kind that has the same PermittedBy and Cause.
type Anomaly struct {
	Kind  Kind `json:"kind"`
	Count int  `json:"count"`
	// PermittedBy names the setting, the open Kafka ticket or the faults under which Kafka itself allows these
	// instances, given what happened in this run. It is empty for a bug.
	PermittedBy string `json:"permitted_by"`
	// FollowsFrom is LostWrite for an anomaly that is only another sight of a loss in the same partitions.
	FollowsFrom Kind `json:"follows_from,omitempty"`
	// Cause is set for an anomaly of a user's service, and Blame then says whose it is: service, client or cluster. Inputs
	// lists the ids of those that it is about.
	Cause  string   `json:"cause,omitempty"`
	Blame  string   `json:"blame,omitempty"`
	Inputs []string `json:"inputs,omitempty"`
	// Source is how Kafka is known to allow them, and Cure what would have prevented them. A bug has neither.
	Source      string `json:"permit_source,omitempty"`
	Cure        Cure   `json:"-"`
	Explanation string `json:"explanation"`
	// Chain tells how one instance came about, in order of time. Where a setting is the cure, the last step says what
	// it would have done.
	Chain []Step `json:"chain"`
	// Evidence says where and when the instances happened, one entry for each partition.
	Evidence []Evidence `json:"-"`
	// WriteView writes porcupine's view, a whole HTML page, of the first operations that fit no order. It is nil
	// unless Kind is NotLinearizable.
	WriteView func(io.Writer) error `json:"-"`
}

// Step is one link in a chain of events.
type Step struct {
	// Seconds is on the history's clock. It is nil in the step that names a cure, which did not happen.
	Seconds *float64 `json:"seconds,omitempty"`
	Text    string   `json:"text"`
}

// Time writes the step's time, as in "5.000 s". It is empty for a cure.
func (s Step) Time() string {
	if s.Seconds == nil {
		return ""
	}
	return fmt.Sprintf("%.3f s", *s.Seconds)
}

type (
	// Report is the Outcome of a run, of each topic and of each reader, with its objectives and outages.
	Report = outcome.Report
	// Outcome is what happened to some messages, and NamedOutcome that of a topic or a reader.
	Outcome      = outcome.Figures
	NamedOutcome = outcome.Named
	// Gauge is one figure of an Outcome.
	Gauge = outcome.Gauge
	// Objective is a limit, and what was measured against it.
	Objective = outcome.Objective
	// Outage is a time for which a partition took no write or gave no record, and OutagePart what one cause took of it.
	Outage     = outcome.Outage
	OutagePart = outcome.Part
	// Evidence is the extent of an anomaly in one partition.
	Evidence = facts.Extent
	// Cure is what other settings would have done, in words and as Settings.
	Cure = permit.Cure
	// Setting is a value for a setting of the cluster, a topic, the producers or the consumers.
	Setting = permit.Setting
	// Scope is whose setting it is.
	Scope = permit.Scope
)

// The scopes of a Setting.
const (
	ClusterScope  = permit.ClusterScope
	TopicScope    = permit.TopicScope
	ProducerScope = permit.ProducerScope
	ConsumerScope = permit.ConsumerScope
)

// NotableOutage is how long an outage must last to be told of.
const NotableOutage = outcome.Notable

// The names of some objectives.
const (
	FailedSendsObjective = outcome.FailedSends
	WriteOutageObjective = outcome.WriteOutage
	ReadOutageObjective  = outcome.ReadOutage
)

// The causes of an outage that no timeout shortens.
const (
	Leaderless     = outcome.Leaderless
	TooFewReplicas = outcome.TooFewReplicas
)

// WorstOf joins the objectives of two runs of one scenario. The first may have none.
func WorstOf(some, others []Objective) []Objective { return outcome.WorstOf(some, others) }

// Gauges lists the figures of an Outcome, in the order in which they are shown.
func Gauges() []Gauge { return outcome.Gauges() }

// Fails reports whether the anomaly fails a run that has a header. A permitted one that an objective counts is left to that.
func (a Anomaly) Fails(header history.Header) bool {
	return a.PermittedBy == "" || !a.Kind.IsNote() && !slices.Contains(slices.Concat(header.Expect, header.Allow), string(a.Kind)) && !a.isLimited(header)
}

func (a Anomaly) isLimited(header history.Header) bool {
	name := cmp.Or(a.FollowsFrom, a.Kind).row().objective
	return name != "" && len(a.Evidence) > 0 && !slices.ContainsFunc(a.Evidence, func(e Evidence) bool { return !outcome.IsLimited(header, name, e.Topic) })
}

// Failures lists the anomalies that fail a run that has a header. It leaves out those that follow from another of them.
func (r Result) Failures(header history.Header) []Anomaly {
	failures := slices.DeleteFunc(slices.Clone(r.Anomalies), func(a Anomaly) bool { return !a.Fails(header) })
	return slices.DeleteFunc(slices.Clone(failures), func(a Anomaly) bool { return slices.ContainsFunc(failures, a.Follows) })
}

// Follows reports whether the anomaly is only another sight of a loss.
func (a Anomaly) Follows(loss Anomaly) bool {
	return a.FollowsFrom == loss.Kind && a.PermittedBy == loss.PermittedBy
}

// Missed lists the objectives that were not met.
func (r Result) Missed() []Objective {
	return slices.DeleteFunc(slices.Clone(r.Objectives), func(o Objective) bool { return o.Met })
}

// Count adds up the instances of a kind, whatever permits them.
func (r Result) Count(kind Kind) (count int) {
	for _, a := range r.Anomalies {
		if a.Kind == kind {
			count += a.Count
		}
	}
	return count
}

// Behind is what explains a missed objective: the anomalies that it counts, or else the outages that it suffered from.
func (r Result) Behind(o Objective) ([]Anomaly, []Outage) {
	anomalies := slices.DeleteFunc(slices.Clone(r.Anomalies), func(a Anomaly) bool {
		return a.Kind.row().objective != o.Name || o.Topic != "" && !a.Concerns(o.Topic)
	})
	if len(anomalies) > 0 {
		return anomalies, nil
	}
	return nil, r.LongestOutages(func(outage Outage) bool {
		reader := o.Group + o.Consumer
		return (o.Topic == "" || o.Topic == outage.Topic) && (outage.Reader == "" && o.Name != ReadOutageObjective ||
			outage.Reader != "" && o.Gauge().OfReads && (reader == "" || reader == outage.Reader))
	})
}

// Concerns reports whether some of its instances are in a topic.
func (a Anomaly) Concerns(topic string) bool {
	return slices.ContainsFunc(a.Evidence, func(e Evidence) bool { return e.Topic == topic })
}
