package checkers

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/figure"
)

// ServiceOutcome is what a user's service made of its inputs. For one that only produces, it counts the records that
// were acknowledged in their place.
type ServiceOutcome struct {
	history.Service
	Inputs int `json:"inputs"`
	// Done counts those with an output, and Redone those of them with several, whatever the guarantee.
	Done   int `json:"done"`
	Redone int `json:"redone"`
	// Lost, Repeated and Stalled count those that break the guarantee.
	Lost     int `json:"lost"`
	Repeated int `json:"repeated"`
	Stalled  int `json:"stalled"`
	// Crashes lists each time that an instance ended by itself. It was restarted.
	Crashes []Step `json:"crashes"`
	// Unreachable lists the names and addresses besides the brokers' that a guest tried.
	Unreachable []string `json:"unreachable,omitempty"`
}

func measureService(run *facts.Run, r Result) *ServiceOutcome {
	s := run.Service
	if s == nil {
		return nil
	}
	o := &ServiceOutcome{
		Service: s.Service, Crashes: []Step{},
		Lost: r.Count(LostInput) + r.Count(LostOutput), Repeated: r.Count(RepeatedInput) + r.Count(RepeatedOutput), Stalled: r.Count(StalledInput),
	}
	for _, send := range run.Sends {
		if outputs := len(s.Outputs[send.Record().ID]); send.Client.Name == history.FeederName && (outputs > 0 || send.Outcome() == history.OK) {
			o.Inputs, o.Done, o.Redone = o.Inputs+1, o.Done+min(outputs, 1), o.Redone+min(max(outputs-1, 0), 1)
		}
	}
	for _, e := range s.Exchanges {
		for i := 0; i < len(e.Records) && s.Reads == "" && e.Topic == s.Writes && e.Reason == ""; i++ {
			if o.Inputs++; s.IsStored(facts.Output{Line: e, Record: &e.Records[i]}) {
				o.Done++
			}
		}
	}
	for _, e := range run.Account.Events {
		if tried, ok := e.Event.(event.Unreachable); ok && !slices.Contains(o.Unreachable, tried.Target) {
			o.Unreachable = append(o.Unreachable, tried.Target)
		}
		if exit, _ := e.Event.(event.NodeExited); exit.Error != "" {
			if family, _, _ := fault.SplitName(e.Client); family == s.Name {
				o.Crashes = append(o.Crashes, stepAt(e.Time, e.Client+" ended by itself: "+exit.Error))
			}
		}
	}
	return o
}

// headline is as in "enricher did 310 of 312 inputs; 2 LOST".
func (o *ServiceOutcome) headline() string {
	clauses := []string{fmt.Sprintf("%s did %s of %s", o.Name, figure.Count(o.Done), figure.Counted(o.Inputs, "input"))}
	if o.Reads == "" {
		clauses[0] = fmt.Sprintf("%s had %s acknowledged", o.Name, figure.Counted(o.Inputs, "record"))
	}
	for _, c := range []struct {
		count int
		words string
	}{{o.Lost, "LOST"}, {o.Repeated, "REPEATED"}, {o.Stalled, "STALLED"}, {o.Redone - o.Repeated, "done again, as " + o.Guarantee + " allows"}} {
		if c.count > 0 {
			clauses = append(clauses, figure.Count(c.count)+" "+c.words)
		}
	}
	if len(o.Crashes) > 0 {
		clauses = append(clauses, "it ended by itself "+figure.Counted(len(o.Crashes), "time"))
	}
	if len(o.Unreachable) > 0 {
		clauses = append(clauses, "it could not reach "+strings.Join(o.Unreachable[:min(len(o.Unreachable), 3)], ", "))
	}
	return strings.Join(clauses, "; ")
}

// commonestFirst orders the causes of each kind of a service's anomalies.
func commonestFirst(anomalies []Anomaly) {
	slices.SortStableFunc(anomalies, func(a, b Anomaly) int {
		if a.Cause == "" {
			return 0
		}
		return b.Count - a.Count
	})
}
