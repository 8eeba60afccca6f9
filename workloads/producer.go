package workloads

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/workloads/internal/producer"
)

// ProducerSpec describes a producer that sends at a steady pace.
type ProducerSpec struct {
	// Destinations take the records in turn.
	Destinations []Destination
	// Rate is in records a second.
	Rate float64
	// Size is a value's length in bytes, though none is shorter than its id.
	Size int
	// Keys is how many keys to draw from. With 0, records have none.
	Keys int
	// Tombstones is the share of records that have a null value.
	Tombstones float64
	Config     map[string]string
	// Transaction, if its Records is above 0, makes the producer transactional. Its transactional id is the
	// client's name, appended to transactional.id if that is set.
	Transaction TransactionSpec
}

// Destination is a topic, and one of its partitions if the choice is not the partitioner's.
type Destination struct {
	Topic     string
	Partition *int32
}

// TransactionSpec describes a producer's transactions.
type TransactionSpec struct {
	// Records is how many each has.
	Records int
	// Aborts is the fraction that the producer aborts by choice.
	Aborts float64
	// ID, if set, stands for the client's name in its transactional id. Producers that share one fence each other.
	ID string
}

// Producer sends records on a schedule. While a send blocks it makes no more, and afterwards it catches up.
type Producer struct {
	env     Env
	spec    ProducerSpec
	writer  *writer
	next    *host.Alarm
	started time.Duration
	sent    int64
	// open counts the records of the transaction under way.
	open int
	// stopped is nil until Stop.
	stopped func()
	// key and value are reused from record to record.
	key, value []byte
}

// StartProducer starts a producer, whose first record comes at a random point in its first interval.
func StartProducer(env Env, spec ProducerSpec) (*Producer, error) {
	config, err := writerConfig(spec.Config, spec.Transaction.Records > 0, cmp.Or(spec.Transaction.ID, env.Name))
	if err != nil {
		return nil, err
	}
	if !(spec.Rate > 0) || spec.Size < 0 || spec.Keys < 0 || len(spec.Destinations) == 0 {
		return nil, fmt.Errorf("producer %s needs a topic, a rate above 0, and no negative size or keys", env.Name)
	}
	if t := spec.Transaction; t.Records < 0 || !(t.Aborts >= 0 && t.Aborts <= 1) {
		return nil, fmt.Errorf("the transactions of producer %s need no negative records, and aborts from 0 to 1", env.Name)
	}
	p := &Producer{env: env, spec: spec}
	p.writer = newWriter(&p.env, config, producer.Hooks{Done: p.env.recordResult, Unblocked: p.sendDue})
	p.next = host.NewAlarm(env.Host, p.sendDue)
	phase := p.timeFor(env.Host.Rand().Float64())
	p.started = env.Host.Now() + phase
	p.next.Set(phase)
	return p, nil
}

// Stop makes no more records, waits until each has its result, and closes the producer. A transaction under way
// is ended first, with the records that it has.
func (p *Producer) Stop(done func()) {
	p.stopped = done
	p.next.Stop()
	switch {
	case p.writer.ending:
	case p.open > 0:
		p.endTransaction()
	case p.writer.transaction > 0:
		p.env.Host.After(0, p.close)
	default:
		p.writer.producer.Flush(p.close)
	}
}

func (p *Producer) close() {
	p.writer.close()
	p.stopped()
}

func (p *Producer) endTransaction() {
	p.open = 0
	p.writer.end(producer.Ending{Abort: p.env.Host.Rand().Float64() < p.spec.Transaction.Aborts}, func(bool) {
		if p.stopped != nil {
			p.close()
			return
		}
		p.sendDue()
	})
}

func (p *Producer) timeFor(records float64) time.Duration {
	return time.Duration(min(records/p.spec.Rate*float64(time.Second), float64(settings.Forever)))
}

func (p *Producer) sendDue() {
	for p.stopped == nil && !p.writer.blocked() {
		if p.open > 0 && (p.open == p.spec.Transaction.Records || p.writer.producer.Doomed()) {
			p.endTransaction()
			return
		}
		if wait := p.started + p.timeFor(float64(p.sent)) - p.env.Host.Now(); wait > 0 {
			p.next.Set(wait)
			return
		}
		p.sendOne()
	}
}

func (p *Producer) sendOne() {
	to := p.spec.Destinations[p.sent%int64(len(p.spec.Destinations))]
	p.sent++
	p.value = p.env.appendValue(p.value[:0], p.sent, p.spec.Size)
	if p.spec.Keys > 0 {
		p.key = strconv.AppendInt(append(p.key[:0], 'k'), int64(p.env.Host.Rand().IntN(p.spec.Keys)), 10)
	}
	r := producer.Record{Topic: to.Topic, Partition: producer.AnyPartition, Key: p.key, Value: p.value, Tag: p.sent}
	if p.spec.Tombstones > 0 && p.env.Host.Rand().Float64() < p.spec.Tombstones {
		r.Value, r.Headers = nil, []batch.Header{{Key: idHeader, Value: p.env.appendValue(nil, p.sent, 0)}}
	}
	if to.Partition != nil {
		r.Partition = *to.Partition
	}
	if p.writer.transaction > 0 {
		p.open++
	}
	p.writer.send(r, "")
}
