package checkers

import (
	"fmt"
	"strings"

	"github.com/brokerlab/brokerlab/checkers/internal/detect"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

// maxPartitionsNamed keeps an explanation short. Evidence holds every partition.
const maxPartitionsNamed = 3

// headlines say what a kind's count counts: for one instance, and for several.
var headlines = map[Kind][2]string{
	LostWrite:           {"An acknowledged record is missing from the final log", "%d acknowledged records are missing from the final log"},
	Duplicate:           {"A record stands at a second offset", "%d records are further copies of one at a lower offset"},
	InconsistentOffsets: {"An offset was reported with different records", "%d offsets were each reported with different records"},
	Phantom:             {"A record was read that nobody sent like that", "%d records were read that nobody sent like that"},
	AbortedRead:         {"A record was read although its send had failed or its transaction had not committed", "%d records were read although their sends had failed or their transactions had not committed"},
	NonmonotonicSend:    {"A record landed behind one that its producer sent later", "%d records landed behind ones that their producer sent later"},
	PollSkip:            {"A consumer jumped over a record", "Consumers jumped over %d records"},
	NonmonotonicPoll:    {"A consumer went back in a partition", "Consumers went back in a partition %d times"},
	NotLinearizable:     {"An operation fits no order of its partition's operations", "%d operations fit no order of their partition's operations"},
	Unseen:              {"A group never processed a record that is in the log", "%d records are in the log, and a group never processed them"},
	DoubleOwnership:     {"A member was given a partition that another still owned", "Members were given a partition that another still owned %d times"},
	ZombieCommit:        {"A commit was accepted from a member that had been replaced", "%d commits were accepted from members that had been replaced"},
	LostCommit:          {"An acknowledged commit vanished", "%d acknowledged commits vanished"},
	TornTransaction:     {"Only part of a transaction is visible", "%d transactions are visible only in part"},
	Redelivery:          {"A group processed a record again", "Groups processed a record again %d times"},
	Stuck:               {"A client made no progress after healing", "Clients made no progress after healing, in %d cases"},
	Invariant:           {"A broker broke a rule of its own", "Brokers broke rules of their own %d times"},
	StaleRead:           {"A deposed leader or coordinator gave an old answer", "Deposed leaders or coordinators gave %d old answers"},
}

func newAnomaly(run *facts.Run, kind Kind, f *detect.Finding) Anomaly {
	a := Anomaly{Kind: kind, PermittedBy: f.Permit.By, Chain: chainOf(run, kind, f), WriteView: f.WriteView}
	for _, e := range f.Extents {
		a.Count += e.Count
		a.Evidence = append(a.Evidence, Evidence{
			Topic: e.Topic, Partition: e.Partition, Count: e.Count,
			FirstOffset: e.FirstOffset, LastOffset: e.LastOffset, From: e.From, To: e.To,
		})
	}
	if a.Count == 1 {
		a.Explanation = fmt.Sprintf("%s: %s.", headlines[kind][0], f.Example)
	} else {
		a.Explanation = fmt.Sprintf("%s%s. For example, %s.", fmt.Sprintf(headlines[kind][1], a.Count), places(f.Extents), f.Example)
	}
	if f.Permit.Granted() {
		a.Explanation += fmt.Sprintf(" Kafka allows this: %s.", f.Permit.Because)
	} else {
		a.Explanation += " Nothing that happened in this run lets Kafka do this."
	}
	return a
}

func places(extents []detect.Extent) string {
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

func place(e detect.Extent) string {
	text := e.Name()
	switch {
	case e.FirstOffset < 0:
	case e.FirstOffset == e.LastOffset:
		text += fmt.Sprintf(", offset %d", e.FirstOffset)
	default:
		text += fmt.Sprintf(", offsets %d to %d", e.FirstOffset, e.LastOffset)
	}
	if e.From == e.To {
		return text + ", at " + facts.Seconds(e.From)
	}
	return fmt.Sprintf("%s, from %s to %s", text, facts.Seconds(e.From), facts.Seconds(e.To))
}
