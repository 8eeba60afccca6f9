package load

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// The producers together keep between these many bytes unacknowledged at most. The upper bound is the Java
	// client's buffer.memory.
	leastBuffer, mostBuffer = 2 << 20, 32 << 20
	// connectingAtOnce keeps thousands of clients from overflowing a listener's backlog.
	connectingAtOnce = 48
	// shortestTick is the finest step of a schedule. At higher rates several records share a scheduled time.
	shortestTick = 100 * time.Microsecond
	// catchUpPause is how long a flat-out producer rests when the consumer is a whole buffer behind.
	catchUpPause = 10 * time.Millisecond
	// unscheduled is the time of a greeting, which lies in no window.
	unscheduled = time.Duration(-1)
)

// fleet is all the producers of a run.
type fleet struct {
	*run
	producers []*producer
	// sent counts each stream's records. Only the stream's producer writes its entry.
	sent                     []uint32
	chunkRecords, chunksEach int
}

type producer struct {
	*fleet
	client        *kgo.Client
	index, stream int
	free          chan *chunk
	made          int
	current       *chunk
}

// chunk is a batch's worth of records for one stream. Its records, values and callback are made once and used again
// when the last is acknowledged, so that sending allocates nothing.
type chunk struct {
	records []kgo.Record
	used    int
	promise func(*kgo.Record, error)
}

// connectProducers returns when each stream has had a first record, its greeting, acknowledged. The fleet needs
// closing even after an error.
func connectProducers(ctx context.Context, r *run) (*fleet, error) {
	f := &fleet{run: r, sent: make([]uint32, r.streams())}
	buffer := min(max(2*r.streams()*r.BatchBytes, leastBuffer), mostBuffer)
	recordsEach := buffer / r.Clients / r.RecordBytes
	f.chunkRecords = max(1, min(r.recordsPerBatch(), recordsEach/2))
	f.chunksEach = max(2, recordsEach/f.chunkRecords)

	var greeting sync.WaitGroup
	defer greeting.Wait()
	turns := make(chan struct{}, connectingAtOnce)
	for i := 0; i < r.Clients && ctx.Err() == nil; i++ {
		dialed := &sockets{dialer: r.Security.Dialer((&net.Dialer{Timeout: patience}).DialContext)}
		client, err := kgo.NewClient(append(r.producerOptions(), kgo.Dialer(dialed.dial))...)
		if err != nil {
			return f, err
		}
		p := &producer{fleet: f, client: client, index: i, stream: i, free: make(chan *chunk, f.chunksEach)}
		f.producers = append(f.producers, p)
		turns <- struct{}{}
		greeting.Go(func() {
			p.greet(ctx)
			if r.Clients > connectingAtOnce {
				dialed.closeIdle()
			}
			<-turns
		})
	}
	greeting.Wait()
	return f, ctx.Err()
}

func (p *producer) greet(ctx context.Context) {
	for stream := p.index; stream < len(p.sent); stream += p.Clients {
		record := &kgo.Record{Partition: int32(stream % p.Partitions), Value: payload(stream, p.RecordBytes)}
		stamp{due: unscheduled, stream: uint32(stream)}.put(record.Value)
		p.sent[stream]++
		p.client.Produce(context.Background(), record, func(_ *kgo.Record, err error) {
			if err != nil {
				p.fail(fmt.Errorf("a first record was refused: %w", err))
			}
			p.acked.Add(1)
		})
	}
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := p.client.Flush(waiting); err != nil {
		p.fail(fmt.Errorf("a first record was not acknowledged: %w", err))
	}
}

// send returns when everything scheduled before the window closes is with the clients.
func (f *fleet) send(ctx context.Context, start time.Duration) {
	end := time.Duration(f.closes.Load())
	if f.Rate > 0 {
		if err := f.pace(ctx, start, end); err != nil {
			f.fail(fmt.Errorf("pacing: %w", err))
		}
		return
	}
	var sending sync.WaitGroup
	for _, p := range f.producers {
		sending.Go(func() {
			for p.ready(ctx) {
				due := f.now()
				if due >= end {
					return
				}
				if f.Consume && (f.acked.Load()-f.received.Load())*int64(f.RecordBytes) > mostBuffer {
					// What is never read inside the window would flatter the rate and the cost of a record.
					time.Sleep(catchUpPause)
					continue
				}
				for range f.chunkRecords {
					p.produce(due)
				}
			}
		})
	}
	sending.Wait()
}

// pace deals records to the producers in turn, on a schedule fixed beforehand. When it is held up it skips nothing,
// and the wait counts in the latency of each record that fell due meanwhile.
func (f *fleet) pace(ctx context.Context, start, end time.Duration) error {
	timer, err := newFineTimer()
	if err != nil {
		return err
	}
	defer timer.close()
	tick := max(time.Second/time.Duration(f.Rate), shortestTick)
	dealt := 0
	for due := start; due < end && ctx.Err() == nil; due += tick {
		for wait := due - f.now(); wait > 0; wait = due - f.now() {
			if err := timer.sleep(wait); err != nil {
				return err
			}
		}
		before := dealt
		for owed := int((due-start+tick).Seconds()*float64(f.Rate) + 0.5); dealt < owed; dealt++ {
			p := f.producers[dealt%len(f.producers)]
			if !p.ready(ctx) {
				return nil
			}
			p.produce(due)
		}
		if f.inWindow(due) {
			observe(f.outcome.Lateness, f.now()-due, dealt-before)
		}
	}
	return nil
}

// ready waits for room for a record. It reports false if the run has failed.
func (p *producer) ready(ctx context.Context) bool {
	if p.current != nil {
		return true
	}
	if len(p.free) == 0 && p.made < p.chunksEach {
		p.free <- p.newChunk()
	}
	select {
	case p.current = <-p.free:
		p.current.used = 0
		return true
	case <-ctx.Done():
		return false
	}
}

func (p *producer) produce(due time.Duration) {
	c := p.current
	record := &c.records[c.used]
	stamp{due: due, stream: uint32(p.stream), sequence: p.sent[p.stream]}.put(record.Value)
	p.sent[p.stream]++
	// With a timestamp given, the client does not read the clock.
	record.Timestamp = time.Unix(0, p.epoch.UnixNano()+int64(due))
	record.Partition = int32(p.stream % p.Partitions)
	if c.used++; c.used == len(c.records) {
		p.current = nil
		if p.stream += p.Clients; p.stream >= len(p.sent) {
			p.stream = p.index
		}
	}
	p.client.Produce(context.Background(), record, c.promise)
}

func (p *producer) newChunk() *chunk {
	c := &chunk{records: make([]kgo.Record, p.chunkRecords)}
	values := payload(p.index*p.chunksEach+p.made, p.chunkRecords*p.RecordBytes)
	p.made++
	for i := range c.records {
		c.records[i].Value = values[i*p.RecordBytes:][:p.RecordBytes]
	}
	last := &c.records[len(c.records)-1]
	c.promise = func(record *kgo.Record, err error) {
		switch {
		case err != nil:
			p.fail(fmt.Errorf("a record for partition %d was refused: %w", record.Partition, err))
			return
		case p.Rate > 0:
			p.acknowledge(record, 1)
		case record == last:
			p.acknowledge(record, len(c.records))
		}
		// A partition's records are acknowledged in order, so the client is done with the others too.
		if record == last {
			p.free <- c
		}
	}
	return c
}

func (r *run) acknowledge(record *kgo.Record, n int) {
	r.acked.Add(int64(n))
	if due := stampOf(record.Value).due; r.inWindow(due) {
		delay := r.now() - due
		r.ackLock.Lock()
		observe(r.outcome.Ack, delay, n)
		r.ackLock.Unlock()
	}
}

func (f *fleet) flush(ctx context.Context) error {
	for _, p := range f.producers {
		if err := p.client.Flush(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (f *fleet) close() {
	for _, p := range f.producers {
		p.client.Close()
	}
}
