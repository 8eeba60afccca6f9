package workloads

import (
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
	"github.com/brokerlab/brokerlab/workloads/internal/oplog"
	"github.com/brokerlab/brokerlab/workloads/internal/producer"
)

// renewalWait parts a producer that can go no further from the one that takes its place.
const renewalWait = 100 * time.Millisecond

// A writer's requests to coordinators are numbered from here, clear of the client's other operations.
const transactionOpIDs = 1_000_000_000

// writer is an application's producer. A transactional one is replaced when it is fenced or cannot tell how a
// transaction ended, and the new one settles what the old one left open.
type writer struct {
	env    *Env
	config producer.Config
	// hooks.Unblocked is also called when a new producer is ready.
	hooks    producer.Hooks
	producer *producer.Producer
	log      oplog.Log
	renewal  *host.Alarm
	// transaction is the number of the one under way, or 0 if the producer has none.
	transaction      int64
	starting, ending bool
}

func transactionalConfig(given map[string]string, name string) (producer.Config, error) {
	others := maps.Clone(given)
	delete(others, "transactional.id")
	config, err := producerConfig(others)
	if err != nil {
		return config, err
	}
	return config.Transactional(TransactionalID(given, name))
}

// TransactionalID is the one that a client goes by: its name, after the transactional.id in its settings.
func TransactionalID(given map[string]string, name string) string {
	if prefix := given["transactional.id"]; prefix != "" {
		return prefix + "-" + name
	}
	return name
}

func writerConfig(given map[string]string, transactional bool, name string) (producer.Config, error) {
	if transactional {
		return transactionalConfig(given, name)
	}
	return producerConfig(given)
}

func newWriter(env *Env, config producer.Config, hooks producer.Hooks) *writer {
	env.locate(&config.Config)
	w := &writer{env: env, config: config, hooks: hooks, log: oplog.Log{Record: env.record, LastID: transactionOpIDs}}
	if config.TransactionalID != "" {
		w.transaction = 1
	}
	w.renewal = host.NewAlarm(env.Host, w.start)
	w.start()
	return w
}

func (w *writer) start() {
	w.producer = producer.New(w.env.Host, w.config, w.hooks)
	if w.starting = w.transaction > 0; !w.starting {
		return
	}
	w.producer.Init(&w.log, func(fatal error) {
		switch {
		case fatal == nil:
			w.starting = false
			w.hooks.Unblocked()
		case client.IsAny(fatal, kerr.InvalidTransactionTimeout, kerr.UnsupportedVersion):
			w.producer.Close()
			w.env.record(history.Entry{Type: history.Fail, Op: history.OpHalt, Reason: client.Reason(fatal)})
		default:
			w.renew()
		}
	})
}

func (w *writer) renew() {
	w.starting = true
	w.producer.Close()
	w.renewal.Set(renewalWait)
}

// blocked reports whether send and end have to wait.
func (w *writer) blocked() bool { return w.starting || w.ending || w.producer.Blocked() }

// send sends a record. Source is the id of the one that it was made from, if any.
func (w *writer) send(r producer.Record, source string) {
	invoke := sendEntry(r)
	invoke.Transaction, invoke.Records[0].Source = w.transaction, source
	w.env.record(invoke)
	w.producer.Send(r)
}

// end ends the transaction under way. Done runs in a later turn, and is told whether it is known to have committed.
func (w *writer) end(e producer.Ending, done func(committed bool)) {
	e.Number, w.ending = w.transaction, true
	w.producer.End(e, func(committed bool, fatal error) {
		w.transaction++
		w.ending = false
		if fatal != nil {
			w.renew()
		}
		done(committed)
	})
}

func (w *writer) close() {
	w.renewal.Stop()
	w.producer.Close()
}
