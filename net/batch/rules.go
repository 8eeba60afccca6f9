package batch

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
)

// Rules is what a topic asks of each record that is produced to it.
type Rules struct {
	NeedsKeys bool
	// AppendTime means that the broker gives the timestamps. Otherwise they must lie from EarliestMs to LatestMs.
	AppendTime           bool
	EarliestMs, LatestMs int64
}

var (
	errKeyless          = &refusal{kerr.InvalidRecord, "a compacted topic takes no record without a key"}
	errClaimsAppendTime = &refusal{kerr.InvalidTimestamp, "a producer may not set the timestamp type to LogAppendTime"}
)

// Check judges a validated batch by its summary alone. Its error is a *Rejection.
func (r Rules) Check(b Batch, s Summary) error {
	why := cmp.Or(r.judge(s, s.Keyless, s.MinTimestamp), r.judge(s, s.Keyless, s.MaxTimestamp))
	if why == nil {
		return nil
	}
	return &Rejection{refusal: why, batch: slices.Clone(b), summary: s, rules: r}
}

// judge gives a record's first fault, in Kafka's order.
func (r Rules) judge(s Summary, keyless bool, ms int64) *refusal {
	if s.ClaimsAppendTime {
		ms = s.MaxTimestamp
	}
	switch {
	case r.NeedsKeys && keyless:
		return errKeyless
	case s.ClaimsAppendTime && (r.AppendTime || ms == NoTimestamp):
		return errClaimsAppendTime
	case !r.AppendTime && ms != NoTimestamp && (ms < r.EarliestMs || ms > r.LatestMs):
		return &refusal{kerr.InvalidTimestamp, fmt.Sprintf("the timestamp %d does not lie between %d and %d", ms, r.EarliestMs, r.LatestMs)}
	}
	return nil
}

// Rejection is the error of a batch that some of its records have spoilt.
type Rejection struct {
	*refusal
	// RecordErrors is empty until FindRecordErrors has run.
	RecordErrors []RecordError

	batch   Batch
	summary Summary
	rules   Rules
}

// RecordError is a record that breaks a rule (KIP-467).
type RecordError struct {
	Index int32
	Why   string
}

// FindRecordErrors lists the first of the bad records, up to limit. As in Kafka, a bad timestamp among them decides the
// error's code. It costs as much as Validate, so it has no place in a node's turn.
func (r *Rejection) FindRecordErrors(limit int) {
	if r.batch.Codec() != None {
		validating <- struct{}{}
		defer func() { <-validating }()
	}
	// The batch has been validated, so it is well formed.
	index := int32(-1)
	_ = r.batch.skim(func(_, timeDelta int64, keyless bool, _ int) {
		if index++; len(r.RecordErrors) >= limit {
			return
		}
		if why := r.rules.judge(r.summary, keyless, r.batch.timestampOf(timeDelta)); why != nil {
			r.RecordErrors = append(r.RecordErrors, RecordError{index, why.cause})
			if r.refusal == errKeyless {
				r.refusal = why
			}
		}
	})
}
