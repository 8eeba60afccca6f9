package blame

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

var (
	resentByService = declare("resent-by-service", Service,
		"The service, or a client that stamps each try anew, sends an output again when an answer is late or lost, although the first may have been written.",
		"Leave retries to an idempotent producer, or write in a transaction and abort it after a failure")
	resentByClient = declare("no-idempotence", Service,
		"The service's producer retries without idempotence, so a lost answer makes a second copy.",
		"enable.idempotence=true would have had the broker drop the second copy")
	offsetsLeftOut = declare("offsets-outside-transaction", Service,
		"The service commits its outputs in a transaction that leaves its offsets out.",
		"Send the offsets to the transaction, as with sendOffsetsToTransaction, in place of the consumer's own commit")
	notAtomic = declare("work-and-commit-apart", Service,
		"The service does its work and commits its offset in two steps, so an input between the two is done again.",
		"Commit both in one transaction, or make the work idempotent. For at-most-once, commit before the work")
	readAgain = declare("read-again", Service,
		"The service does an input again although its transaction had committed the offset.",
		"Send the consumer's group metadata with the offsets, and after an abort go back to the committed offsets and no further")
	doneTwice = declare("done-twice", Service,
		"The service makes two outputs from one reading of an input.",
		"Under this guarantee each input's id must stand in one record, or on one line")
)

// RepeatedInput looks into an input that has several outputs.
func (x *Examiner) RepeatedInput(id string, at facts.Place) Diagnosis {
	d, outputs, fetches := &Diagnosis{}, x.Outputs[id], x.Fetches(at)
	var written []facts.Output
	for _, try := range x.Tries(id) {
		isShown := slices.ContainsFunc(outputs, func(o facts.Output) bool {
			return o.Record.Sum == try.Record.Sum && (!try.IsAcked() || o.Place() == try.Place())
		})
		if isShown && (try.IsAcked() || try.Reason == history.Unanswered || try.Reason == "REQUEST_TIMED_OUT" || try.Reason == "NOT_ENOUGH_REPLICAS_AFTER_APPEND") {
			written = append(written, try)
		}
	}
	d.tellTries(written, "the output")
	if len(fetches) == 0 {
		return d.conclude(doneTwice, "input %s has %d outputs", id, len(outputs))
	}
	d.tellFetch(fetches[0], id, at)
	d.Example = fmt.Sprintf("%s fetched input %s at %s", fetches[0].Client, id, history.Seconds(fetches[0].Time))
	again := fetches[len(fetches)-1]
	if len(written) > 1 {
		first, second := written[0], written[len(written)-1]
		i := slices.IndexFunc(fetches, func(e *history.Line) bool {
			return e.Life() == second.Life() && e.Time > first.Sent() && e.Time <= second.Sent()
		})
		if i < 0 && first.Life() == second.Life() {
			d.Example += ". Its output "
			return x.resent(d, first, second)
		}
	}
	if len(fetches) == 1 {
		return d.conclude(doneTwice, ", and it has %d outputs", len(outputs))
	}
	d.tellFetch(again, id, at)
	cause, between := notAtomic, ""
	if len(written) > 0 && written[0].Exchange.Transactional {
		cause, between = x.offsetsOf(d, written[0], at)
	}
	return d.conclude(cause, "%s. %s fetched it again at %s, and it has %d outputs", between, again.Client, history.Seconds(again.Time), len(outputs))
}

// offsetsOf looks whether the transaction of an output had its input's offset.
func (x *Examiner) offsetsOf(d *Diagnosis, output facts.Output, at facts.Place) (cause *Cause, words string) {
	end := x.EndOf(output.Line)
	if end == nil {
		return readAgain, ""
	}
	d.step(end, end.Sent(), "%s asked to commit the transaction, and that %s", end.Client, fate(end))
	if slices.ContainsFunc(x.Exchanges, func(e *history.Line) bool {
		return facts.Is(e, kmsg.TxnOffsetCommit) && history.OffsetIn(e.Offsets, at.TopicPartition) > at.Offset && x.EndOf(e) == end
	}) {
		return readAgain, ", and committed its output and its offset at " + history.Seconds(end.Sent())
	}
	return offsetsLeftOut, fmt.Sprintf(", and committed its output at %s, in a transaction without its offset", history.Seconds(end.Sent()))
}

// RepeatedOutput looks into a record that stands twice, of a service that only produces.
func (x *Examiner) RepeatedOutput(id string) Diagnosis {
	d, tries := &Diagnosis{Example: "a record "}, x.Tries(id)
	d.tellTries(tries, "the record")
	return x.resent(d, tries[0], tries[len(tries)-1])
}

func (x *Examiner) resent(d *Diagnosis, first, second facts.Output) Diagnosis {
	cause := resentByService
	// A service that waits for several outputs at once may send all of them again when one is late.
	wasKeptWaiting := slices.ContainsFunc(x.Exchanges, func(e *history.Line) bool {
		return facts.Is(e, kmsg.Produce) && e.Life() == first.Life() && e.Time >= first.Sent() && e.Sent() < second.Sent() && e.Exchange.Took >= troubled
	})
	switch {
	case first.IsAcked() && !wasKeptWaiting && first == x.Tries(first.Record.ID)[0]:
		cause = doneTwice
	case first.Record.ID == second.Record.ID && first.Producer == nil:
		cause = resentByClient
	}
	first = x.Tries(first.Record.ID)[0]
	return d.conclude(cause, "was sent at %s and %s after %s. %s sent it again at %s, and both were written",
		history.Seconds(first.Sent()), fate(first.Line), history.Seconds(first.Exchange.Took), second.Client, history.Seconds(second.Sent()))
}
