package blame

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
)

var (
	commitBeforeAck = declare("commit-before-ack", Service,
		"The service commits an input before its output is acknowledged.",
		"Wait for each output's acknowledgement, as with flush, before you commit or store its input's offset")
	commitBeforeWork = declare("commit-before-work", Service,
		"The service commits an input before its work is done, as auto-commit does when workers take the records.",
		"Commit an offset only once all work below it is done. With workers or a database, that takes enable.auto.commit=false")
	droppedOnRevocation = declare("dropped-on-revocation", Service,
		"The service drops work in hand when its partitions are revoked, and commits past it.",
		"Finish the work in hand when partitions are revoked, or commit only what is finished")
	ignoredError = declare("ignored-delivery-error", Service,
		"The service takes no notice of an output that could not be delivered.",
		"Check the result of every send. After a failure, send again, or exit without a commit")
	abortedButCommitted = declare("commit-after-abort", Service,
		"The service commits an input whose output was in a transaction that did not commit.",
		"Send the offsets in the transaction, and after an abort go back to the committed offsets")
	resetPast = declare("reset-to-latest", Service,
		"The service found no committed offset, and began at the end of the partition.",
		"auto.offset.reset=earliest would have begun at the start of the log")
	weakAcks = declare("weak-acks", Service,
		"The service's producer does not wait for the replicas.",
		"acks=all would have kept the record through a change of leader")
	passedOver = declare("passed-over", Service,
		"The service goes on past an input without doing it.",
		"Look in its output for an error that it caught. Every input must lead to an output that has its id")
	skippedSequence = declare("skipped-sequence", Client,
		"The client never delivered a batch, and went on with later ones of the same idempotent producer. "+
			"librdkafka reports such a batch as delivered (confluent-kafka-go issue 921).",
		"max.in.flight.requests.per.connection=1 keeps a second batch from reaching a new leader before the first")
	clusterLoss = declare("cluster-loss", Cluster, "The cluster lost a record that it had acknowledged under acks=all.", "")
)

// troubled is how long a Produce may take before it counts as held up.
const troubled = 500 * time.Millisecond

// lingering is how long an output may wait in its producer for a batch to fill.
const lingering = 30 * time.Millisecond

// outlived is how long a process must go on for work that it had in hand to count as given up.
const outlived = 1500 * time.Millisecond

// LostInput looks into an input that has no output, and that the service has gone past.
func (x *Examiner) LostInput(id string, at facts.Place) Diagnosis {
	d, commit, fetches := &Diagnosis{}, x.CommitPast(at), x.Fetches(at)
	if len(fetches) == 0 {
		return x.neverFetched(d, id, at)
	}
	fetch := fetches[0]
	for _, later := range fetches {
		if commit == nil || later.Time <= commit.Sent() && (later.Life() == commit.Life() || fetch.Life() != commit.Life()) {
			fetch = later
		}
	}
	d.tellFetch(fetch, id, at)
	if d.Example = fmt.Sprintf("%s fetched input %s at %s", fetch.Client, id, history.Seconds(fetch.Time)); commit != nil {
		d.tellCommit(commit, at)
		if d.Example += " and"; commit.Client != fetch.Client {
			d.Example += " " + commit.Client
		}
		d.Example += " committed past it at " + history.Seconds(commit.Sent())
	}
	d.Example += ". "
	if tries := x.Tries(id); len(tries) > 0 {
		return x.undelivered(d, tries, "Its output")
	}
	return x.neverSent(d, fetch)
}

// LostOutput looks into a record of a service that only produces.
func (x *Examiner) LostOutput(id string) Diagnosis {
	tries := x.Tries(id)
	return x.undelivered(&Diagnosis{}, tries, fmt.Sprintf("a record that %s sent at %s", tries[0].Client, history.Seconds(tries[0].Sent())))
}

func (x *Examiner) neverFetched(d *Diagnosis, id string, at facts.Place) Diagnosis {
	d.Example = fmt.Sprintf("no instance ever fetched input %s", id)
	for _, e := range x.Exchanges {
		if facts.Is(e, kmsg.ListOffsets) && e.TopicPartition() == at.TopicPartition && e.Offset > at.Offset {
			d.step(e, e.Time, "%s asked for the latest offset of %s, and was told %d", e.Client, at.Name(), e.Offset)
			return d.conclude(resetPast, ". %s went on at offset %d", e.Client, e.Offset)
		}
	}
	if commit := x.CommitPast(at); commit != nil {
		d.tellCommit(commit, at)
	}
	return d.conclude(passedOver, "")
}

// undelivered looks into an output that was sent, and that its users cannot see.
func (x *Examiner) undelivered(d *Diagnosis, tries []facts.Output, subject string) Diagnosis {
	d.tellTries(tries, "the output")
	last := tries[len(tries)-1]
	for _, try := range tries {
		if try.IsAcked() {
			last = try
		}
	}
	d.Example += subject + " "
	death, died := x.death(last.Line)
	switch overtaker := x.Skipper(last); {
	case last.IsAcked() && !x.IsStored(last):
		return x.lostByCluster(d, last)
	case last.Exchange.Transactional:
		if end := x.EndOf(last.Line); end != nil && end.Abort {
			d.step(end, end.Sent(), "%s aborted the transaction", end.Client)
		}
		return d.conclude(abortedButCommitted, "was in a transaction that did not commit")
	case last.Exchange.Acks == 0:
		return d.conclude(weakAcks, "was sent under acks=0, and never arrived")
	case overtaker != nil:
		d.step(overtaker, overtaker.Sent(), "%s sent the same producer's batch with sequence number %d to %s, which took it", overtaker.Client, overtaker.Exchange.Sequence, overtaker.Node)
		return d.conclude(skippedSequence, "had sequence number %d and %s. The client then had sequence number %d acknowledged, and the first was never written",
			last.Exchange.Sequence, fate(last.Line), overtaker.Exchange.Sequence)
	case died && death < last.Time+outlived && !x.wentOn(last):
		d.Until = death
		return d.conclude(commitBeforeAck, "was never acknowledged: it %s, and the process ended at %s", fate(last.Line), history.Seconds(death))
	}
	return d.conclude(ignoredError, "was never acknowledged: it %s at %s, and was not sent again", fate(last.Line), history.Seconds(last.Time))
}

// Skipper is the Overtaker of a record, unless its process ended too soon after to have sent the record again.
func (x *Examiner) Skipper(try facts.Output) *history.Line {
	overtaker := x.Overtaker(try)
	if death, _ := x.death(try.Line); overtaker == nil || death < overtaker.Time+outlived {
		return nil
	}
	return overtaker
}

// wentOn reports whether a process had other records acknowledged in a partition after it had given up on one.
func (x *Examiner) wentOn(last facts.Output) bool {
	return x.Next(last.Life(), last.Time, func(e *history.Line) bool {
		return facts.Is(e, kmsg.Produce) && e.Reason == "" && e.TopicPartition() == last.TopicPartition()
	}) != nil
}

func (x *Examiner) lostByCluster(d *Diagnosis, ack facts.Output) Diagnosis {
	const allAcks = -1
	p := x.rules.For(ack.TopicPartition())
	claim := permit.Claim{Offset: ack.Record.Offset, Node: ack.Node, Written: ack.Sent(), Asked: ack.Sent(), Answered: ack.Time, Committed: ack.Exchange.Acks == allAcks}
	for _, change := range p.Changes.By(ack.Time + x.run.Account.Lag) {
		if ack.Node.Is(change.Leader) {
			claim.Epoch = change.LeaderEpoch
		}
	}
	if loss := p.Evidence.ShowsLoss(claim.Offset, claim.Written); loss != nil {
		d.step(loss, loss.Time, "%s", loss.Event)
	}
	if !claim.Committed {
		return d.conclude(weakAcks, "was acknowledged under acks=1 at %s, and is not in the final log", history.Seconds(ack.Time))
	}
	d.Grant = p.Loss(claim)
	return d.conclude(clusterLoss, "was acknowledged at %s, and is not in the final log", history.Seconds(ack.Time))
}

// neverSent looks into an input for which no output crossed the wire.
func (x *Examiner) neverSent(d *Diagnosis, fetch *history.Line) Diagnosis {
	d.Example += map[string]string{
		history.InTopic: "Its output was never sent", history.InResults: "The results lack it", history.InStdout: "Its id was never printed",
	}[x.DoneBy]
	death, died := x.death(fetch)
	next := func(fits func(*history.Line) bool) *history.Line {
		return x.Next(fetch.Life(), fetch.Time, func(e *history.Line) bool { return e.Time < fetch.Time+3*outlived && fits(e) })
	}
	failure := next(func(e *history.Line) bool {
		return facts.Is(e, kmsg.Produce) && (e.Reason != "" && e.Time < death || e.Exchange.Took > troubled)
	})
	rebalance := next(func(e *history.Line) bool {
		return facts.Is(e, kmsg.SyncGroup, kmsg.ConsumerGroupHeartbeat, kmsg.JoinGroup, kmsg.Heartbeat)
	})
	if failure != nil {
		d.step(failure, failure.Sent(), "%s sent other outputs to %s, and the request %s after %s", failure.Client, failure.Node, fate(failure), history.Seconds(failure.Exchange.Took))
	}
	diedWithIt := died && (death < d.Until+outlived || failure == nil && rebalance == nil)
	switch {
	case rebalance != nil && (failure == nil || rebalance.Time < failure.Sent()) && (!died || death > rebalance.Time+troubled):
		d.step(rebalance, rebalance.Time, "%s took part in a rebalance%s", rebalance.Client, history.Aside(rebalance.Reason))
		return d.conclude(droppedOnRevocation, ", and %s went through a rebalance at %s", fetch.Client, history.Seconds(rebalance.Time))
	case diedWithIt && failure != nil:
		d.Until = death
		return d.conclude(commitBeforeAck, ": earlier outputs were still failing when the process ended at %s", history.Seconds(death))
	case diedWithIt && x.DoneBy == history.InTopic && death < fetch.Time+lingering:
		d.Until = death
		return d.conclude(commitBeforeAck, ", and so never acknowledged: the process ended at %s", history.Seconds(death))
	case diedWithIt:
		d.Until = death
		return d.conclude(commitBeforeWork, ", and the process ended at %s", history.Seconds(death))
	case failure != nil:
		return d.conclude(ignoredError, ", while other outputs of %s were failing", fetch.Client)
	}
	return d.conclude(passedOver, "")
}
