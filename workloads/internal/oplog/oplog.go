// Package oplog records a client's operations in a history, each as an invoke and a completion that share an id.
package oplog

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

// Log numbers the operations of one incarnation of a client.
type Log struct {
	Record history.Recorder
	LastID int64
}

// Op is an operation under way. Its Entry is the completion, to which the caller adds results.
type Op struct {
	history.Entry
	log *Log
}

// Begin records an invoke.
func (l *Log) Begin(invoke history.Entry) *Op {
	l.LastID++
	invoke.Type, invoke.ID = history.Invoke, l.LastID
	l.Record(invoke)
	invoke.Offsets, invoke.Reason = nil, ""
	return &Op{invoke, l}
}

// End completes an operation that has effects. It is unknown after an error that may follow a write.
func (o *Op) End(err error) {
	if client.IsAny(err, kerr.NetworkException, kerr.RequestTimedOut, kerr.NotCoordinator,
		kerr.CoordinatorNotAvailable, kerr.UnknownServerError) {
		o.Type, o.Reason = history.Unknown, client.Reason(err)
		o.log.Record(o.Entry)
		return
	}
	o.EndRead(err)
}

// EndRead completes an operation that has no effect, so that any error is a failure.
func (o *Op) EndRead(err error) {
	o.Type = history.OK
	if err != nil {
		o.Type, o.Reason = history.Fail, client.Reason(err)
	}
	o.log.Record(o.Entry)
}
