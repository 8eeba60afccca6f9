package workloads

import (
	"fmt"
	"strconv"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/workloads/internal/producer"
)

// ProducerSpec describes a producer that sends at a steady pace.
type ProducerSpec struct {
	Topic string
	// Rate is in records a second.
	Rate float64
	// Size is a value's length in bytes, though none is shorter than its id.
	Size int
	// Keys is how many keys to draw from. With 0, records have none.
	Keys int
	// Partition, if set, takes every record.
	Partition *int32
	Config    map[string]string
	// Transaction, if its Records is above 0, makes the producer transactional. The transactional.id is the client's
	// name, after the setting of that name and a dash if there is one.
	Transaction TransactionSpec
}

// TransactionSpec describes a producer's transactions.
type TransactionSpec struct {
	// Records is how many each has.
	Records int
	// Aborts is the fraction that the producer aborts by choice.
	Aborts float64
}

// Producer sends records on a schedule. While a send blocks it makes no more, and afterwards it catches up.
type Producer struct {
	env      Env
	spec     ProducerSpec
	producer *producer.Producer
	next     *host.Alarm
	started  time.Duration
	sent     int64
	stopped  bool
	// key and value are reused from record to record.
	key, value []byte
}

// StartProducer starts a producer, whose first record comes at a random point in its first interval.
func StartProducer(env Env, spec ProducerSpec) (*Producer, error) {
	config, err := producerConfig(spec.Config)
	if err != nil {
		return nil, err
	}
	if !(spec.Rate > 0) || spec.Size < 0 || spec.Keys < 0 || spec.Partition != nil && *spec.Partition < 0 {
		return nil, fmt.Errorf("producer %s needs a rate above 0, and no negative size, keys or partition", env.Name)
	}
	env.locate(&config.Config)
	p := &Producer{env: env, spec: spec}
	p.producer = producer.New(env.Host, config, producer.Hooks{Done: p.env.recordResult, Unblocked: p.sendDue})
	p.next = host.NewAlarm(env.Host, p.sendDue)
	phase := p.timeFor(env.Host.Rand().Float64())
	p.started = env.Host.Now() + phase
	p.next.Set(phase)
	return p, nil
}

// Stop makes no more records, waits until each has its result, and closes the producer.
func (p *Producer) Stop(done func()) {
	p.stopped = true
	p.next.Stop()
	p.producer.Flush(func() {
		p.producer.Close()
		done()
	})
}

func (p *Producer) timeFor(records float64) time.Duration {
	return time.Duration(min(records/p.spec.Rate*float64(time.Second), float64(settings.Forever)))
}

func (p *Producer) sendDue() {
	for !p.stopped && !p.producer.Blocked() {
		if wait := p.started + p.timeFor(float64(p.sent)) - p.env.Host.Now(); wait > 0 {
			p.next.Set(wait)
			return
		}
		p.sendOne()
	}
}

func (p *Producer) sendOne() {
	p.sent++
	p.value = p.env.appendValue(p.value[:0], p.sent, p.spec.Size)
	if p.spec.Keys > 0 {
		p.key = strconv.AppendInt(append(p.key[:0], 'k'), int64(p.env.Host.Rand().IntN(p.spec.Keys)), 10)
	}
	r := producer.Record{Topic: p.spec.Topic, Partition: producer.AnyPartition, Key: p.key, Value: p.value, Tag: p.sent}
	if p.spec.Partition != nil {
		r.Partition = *p.spec.Partition
	}
	p.env.send(p.producer, r)
}
