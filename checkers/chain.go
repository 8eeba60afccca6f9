package checkers

import (
	"github.com/brokerlab/brokerlab/checkers/internal/chain"
	"github.com/brokerlab/brokerlab/checkers/internal/detect"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

// plots has an entry for each kind that detectAll looks for.
var plots = map[Kind]chain.Plot{
	LostWrite:           chain.LostWrite,
	Duplicate:           chain.Duplicate,
	InconsistentOffsets: chain.RivalRecords,
	Phantom:             chain.Phantom,
	AbortedRead:         chain.AbortedRead,
	NonmonotonicSend:    chain.Reorder,
	PollSkip:            chain.Jump,
	NonmonotonicPoll:    chain.Jump,
	NotLinearizable:     chain.OldAnswer,
	Unseen:              chain.Unseen,
	DoubleOwnership:     chain.DoubleOwnership,
	ZombieCommit:        chain.ZombieCommit,
	LostCommit:          chain.LostCommit,
	TornTransaction:     chain.TornTransaction,
	Stuck:               chain.Stuck,
	Invariant:           chain.Invariant,
	Redelivery:          chain.Redelivery,
	StaleRead:           chain.OldAnswer,
}

func chainOf(run *facts.Run, kind Kind, f *detect.Finding) []Step {
	told := chain.Tell(run, plots[kind], f)
	steps := make([]Step, 0, len(told.Steps)+1)
	for _, step := range told.Steps {
		seconds := float64(step.At.Microseconds()) / 1e6
		steps = append(steps, Step{Seconds: &seconds, Text: step.Text})
	}
	if told.Cure != "" {
		steps = append(steps, Step{Text: told.Cure})
	}
	return steps
}
