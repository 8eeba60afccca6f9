package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
)

// outcome is how a mutant fared.
type outcome string

const (
	caught outcome = "caught"
	// permitted is a survivor whose harm was seen, and taken for something that Kafka does too.
	permitted outcome = "PERMITTED"
	missed    outcome = "MISSED"
	harmless  outcome = "harmless"
)

func (c *campaign) judge(ctx context.Context, m mutant) (result outcome, detail string, err error) {
	found, err := c.search(ctx, &m)
	if errors.Is(err, errHung) {
		return missed, err.Error(), nil
	} else if err != nil {
		return "", "", err
	}
	result, detail = outcomeOf(m, found, c.baseline)
	if result == caught && m.Harmless != "" {
		detail += ", though it is said to be harmless"
	}
	return result, detail, nil
}

func outcomeOf(m mutant, found, baseline exploration) (result outcome, detail string) {
	if len(found.Findings) > 0 {
		return caught, fmt.Sprintf("%s after %d seeds", found.Findings[0].Anomaly.Kind, found.Seeds)
	}
	if found.TroubledSeeds == found.Seeds {
		return caught, "no run comes to a verdict"
	}
	for _, excuse := range slices.Sorted(maps.Keys(found.Permitted)) {
		if runs, usual := found.Permitted[excuse], baseline.Permitted[excuse]; exceeds(runs, usual) {
			return permitted, fmt.Sprintf("%s in %d runs, against %d", excuse, runs, usual)
		}
	}
	switch {
	case found.TroubledSeeds > 0:
		return missed, fmt.Sprintf("%d runs could not be judged", found.TroubledSeeds)
	case m.Harmless != "":
		return harmless, ""
	}
	return missed, ""
}

// exceeds reports whether one count is above another by more than chance: three standard deviations of their
// difference, if both came from one Poisson distribution. Any edit shifts the timing of runs, and with it the counts.
func exceeds(runs, usual int) bool { return float64(runs-usual) > 3*math.Sqrt(float64(runs+usual)) }

type score struct{ caught, permitted, missed, harmless int }

func (s *score) add(result outcome) {
	*map[outcome]*int{caught: &s.caught, permitted: &s.permitted, missed: &s.missed, harmless: &s.harmless}[result]++
}

// counted leaves out the harmless, which no search could catch.
func (s score) counted() int { return s.caught + s.permitted + s.missed }

func (s score) meetsTarget() bool { return s.permitted == 0 && 10*s.caught >= 9*s.counted() }

func (s score) String() string {
	return fmt.Sprintf("Caught %d of %d (%d%%), with %d missed and %d permitted, and apart from %d harmless",
		s.caught, s.counted(), 100*s.caught/max(s.counted(), 1), s.missed, s.permitted, s.harmless)
}
