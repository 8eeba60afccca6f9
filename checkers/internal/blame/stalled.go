package blame

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/event"
)

var (
	noRecovery = declare("no-recovery", Service,
		"The service, or its client, never recovers from an error, and its process stays up.",
		"After an error that the client gives up on, make a new client or exit, so that a supervisor restarts the service")
	crashLoop = declare("crash-loop", Service,
		"The service ends by itself each time that it is restarted.",
		"Look at its output for the error")
	silent = declare("stopped-working", Service,
		"The service stopped working, and the wire shows no error before that.",
		"Look at its output, and for a thread that has died or waits for ever")
)

// minCrashLoop is how many exits since an input was sent make a loop.
const minCrashLoop = 3

// StalledInput looks into an input that has no output, and that the service has not gone past.
func (x *Examiner) StalledInput(input *facts.Send, at facts.Place) Diagnosis {
	d, id := &Diagnosis{}, input.Record().ID
	d.step(input.Invoke, input.Sent, "the lab sent input %s, which stands at offset %d of %s", id, at.Offset, at.Name())
	d.Example = fmt.Sprintf("input %s was sent at %s and not done by %s", id, history.Seconds(input.Sent), history.Seconds(x.Settled.Time))
	if fetches := x.Fetches(at); len(fetches) > 0 {
		d.tellFetch(fetches[len(fetches)-1], id, at)
	}
	d.Steps = append(d.Steps, Step{x.Settled, x.Settled.Time, "the lab gave up, since " + x.Settled.Reason})
	return x.stall(d, input, at)
}

func (x *Examiner) stall(d *Diagnosis, input *facts.Send, at facts.Place) Diagnosis {
	// The owner is whoever was last given the partition, or else last fetched from it.
	var owner *history.Line
	for _, e := range x.Exchanges {
		if e.Reason == "" && (e.Exchange.End > 0 && e.TopicPartition() == at.TopicPartition || facts.Is(e, kmsg.SyncGroup, kmsg.ConsumerGroupHeartbeat) &&
			slices.ContainsFunc(e.Offsets, func(o history.PartitionOffset) bool { return o.TopicPartition() == at.TopicPartition })) {
			owner = e
		}
	}
	if owner == nil {
		return d.conclude(silent, "")
	}
	exits := slices.DeleteFunc(slices.Clone(x.run.Account.Events), func(e *history.Line) bool {
		exit, _ := e.Event.(event.NodeExited)
		return exit.Error == "" || e.Client != owner.Client || e.Time < input.Sent
	})
	if len(exits) >= minCrashLoop {
		last := exits[len(exits)-1]
		d.step(last, last.Time, "%s %s", last.Client, last.Event)
		return d.conclude(crashLoop, ". %s ended by itself %d times meanwhile", last.Client, len(exits))
	}
	// The error that counts is the last before the process's last sign of work, or else the first after it.
	var worked, failure *history.Line
	for _, e := range x.Exchanges {
		switch isWork := facts.Is(e, kmsg.Produce) || x.Writes == "" && facts.Is(e, kmsg.OffsetCommit); {
		case e.Life() != owner.Life():
		case e.Reason == "" && isWork:
			worked = e
		case e.Reason != "" && e.Time < x.Settled.Time-troubled && (failure == nil || worked != nil && failure.Time < worked.Time):
			failure = e
		}
	}
	if worked != nil {
		d.step(worked, worked.Sent(), "%s sent its last %s that succeeded", worked.Client, worked.Exchange.API)
	}
	if failure == nil || worked != nil && failure.Time < worked.Time-outlived {
		return d.conclude(silent, ". %s had the partition", owner.Client)
	}
	d.step(failure, failure.Sent(), "%s sent a %s to %s, which %s", failure.Client, failure.Exchange.API, failure.Node, fate(failure))
	return d.conclude(noRecovery, ". A %s of %s, which had the partition, %s at %s, and it has done no work since %s",
		failure.Exchange.API, owner.Client, fate(failure), history.Seconds(failure.Time), history.Seconds(cmp.Or(worked, failure).Time))
}
