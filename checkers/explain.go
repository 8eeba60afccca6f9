package checkers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/blame"
	"github.com/brokerlab/brokerlab/checkers/internal/chain"
	"github.com/brokerlab/brokerlab/checkers/internal/detect"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
)

// maxPartitionsNamed keeps an explanation short. Evidence holds every partition.
const maxPartitionsNamed = 3

func newAnomaly(kind kindRow, f *detect.Finding, told chain.Chain) Anomaly {
	a := Anomaly{Kind: kind.kind, PermittedBy: f.Grant.By(), Cure: told.Cure, Chain: []Step{}, Evidence: f.Extents, WriteView: f.WriteView}
	if f.Cause != nil {
		a.Cause, a.Blame, a.Inputs, a.Cure.Text = f.Cause.Name, string(f.Cause.Party), slices.Sorted(slices.Values(f.Inputs)), cmp.Or(a.Cure.Text, f.Cause.Cure)
	}
	for _, step := range told.Steps {
		a.Chain = append(a.Chain, stepAt(step.At, step.Text))
	}
	if a.Cure.Text != "" {
		a.Chain = append(a.Chain, Step{Text: a.Cure.Text})
	}
	for _, e := range f.Extents {
		a.Count += e.Count
	}
	if a.Count == 1 {
		a.Explanation = fmt.Sprintf("%s: %s.", kind.one, told.Example)
	} else {
		a.Explanation = fmt.Sprintf("%s%s. For example, %s.", fmt.Sprintf(kind.several, a.Count), places(f.Extents), told.Example)
	}
	if f.Cause != nil {
		a.Explanation += " " + f.Cause.Meaning + " " + f.Cause.Party.Whose()
	}
	if f.Grant.Granted() {
		a.Source = f.Grant.Permit.Source
		a.Explanation += fmt.Sprintf(" Kafka allows this: %s.", f.Grant.Because)
		if a.Source == permit.Reasoning {
			a.Explanation += " That rests on reasoning alone: no run on Apache Kafka has confirmed it."
		}
	} else if f.Cause == nil || f.Cause.Party == blame.Cluster {
		a.Explanation += " Nothing that happened in this run lets Kafka do this."
	}
	return a
}

func stepAt(at time.Duration, text string) Step {
	return Step{new(float64(at.Microseconds()) / 1e6), text}
}

func places(extents []Evidence) string {
	var parts []string
	for _, e := range extents {
		if e.Topic != "" {
			parts = append(parts, place(e))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	if len(parts) > maxPartitionsNamed {
		parts = append(parts[:maxPartitionsNamed], fmt.Sprintf("and %d more", len(parts)-maxPartitionsNamed))
	}
	return ": " + strings.Join(parts, "; ")
}

func place(e Evidence) string {
	text := e.Name()
	switch {
	case e.FirstOffset < 0:
	case e.FirstOffset == e.LastOffset:
		text += fmt.Sprintf(", offset %d", e.FirstOffset)
	default:
		text += fmt.Sprintf(", offsets %d to %d", e.FirstOffset, e.LastOffset)
	}
	if e.From == e.To {
		return text + ", at " + history.Seconds(e.From)
	}
	return fmt.Sprintf("%s, from %s to %s", text, history.Seconds(e.From), history.Seconds(e.To))
}
