package workloads

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/workloads/internal/consumer"
)

// stallPeriod is how long a read stands still under a later leader before its sentinel is taken to be lost.
const stallPeriod = 2 * time.Second

type finalReader struct {
	newEnv   func() Env
	env      Env
	consumer *consumer.Consumer
	drain    drain
	ends     []End
	places   map[event.TopicPartition]int
	logs     map[event.TopicPartition]*history.Entry
	// stood holds the positions at the last review. Renewing says that new sentinels are on their way.
	stood    map[event.TopicPartition]int64
	renewing bool
}

// FinalRead reads each partition from the start of its log to its sentinel, and records it whole. For one that it
// cannot finish, it records only a failed drain. It gives up when it has read nothing for as long as patience.
// It reads with read_committed, so it waits for any transaction that is open below a sentinel.
//
// It corrects the ends with the epoch that each sentinel really has. Its writer only knew whom it took for leader.
// It also replaces a sentinel that an election has taken away. Each call of newEnv must give a new incarnation.
func FinalRead(newEnv func() Env, ends []End, patience time.Duration, done func()) {
	env := newEnv()
	config := must(consumerConfig(map[string]string{
		"max.poll.records": "100000", "allow.auto.create.topics": "false", "isolation.level": "read_committed",
		"fetch.max.bytes": "2097152", // The default would bring a broker's every log into memory at once.
	})).Config
	env.locate(&config.Config)
	r := &finalReader{
		newEnv: newEnv, env: env, ends: ends, places: placesOf(ends),
		logs: map[event.TopicPartition]*history.Entry{}, stood: map[event.TopicPartition]int64{},
	}
	var review *host.Alarm
	review = host.NewAlarm(env.Host, func() {
		review.Set(stallPeriod)
		if r.renewLostSentinels(); len(r.drain.left) > 0 {
			r.settle()
		}
	})
	review.Set(stallPeriod)
	r.drain = newDrain(&r.env)
	r.consumer = consumer.New(env.Host, config, consumer.Hooks{Moved: r.move, Failed: r.drain.noteError})
	r.drain.begin(ends, patience, func() {
		review.Stop()
		r.consumer.Close()
		done()
	})
	for end := range r.drain.remaining {
		r.logs[end.partition()] = &history.Entry{Type: history.FinalRead, Topic: end.Topic, Partition: end.Partition, ReadCommitted: true}
		r.consumer.Assign(end.partition())
	}
	r.consumer.Poll(r.keep)
}

// renewLostSentinels writes one more wherever the read has stopped without it under a later leader than the sentinel's. A
// leader that has been deposed can acknowledge one even after healing, and an unclean successor then lacks it.
func (r *finalReader) renewLostSentinels() {
	var stalled []event.TopicPartition
	for end := range r.drain.remaining {
		offset, leaderEpoch, ok := r.consumer.Position(end.partition())
		if before, seen := r.stood[end.partition()]; ok && seen && offset == before && leaderEpoch > end.leaderEpoch {
			stalled = append(stalled, end.partition())
		}
		r.stood[end.partition()] = offset
	}
	if len(stalled) == 0 || r.renewing {
		return
	}
	r.renewing = true
	newSentinelWriter(r.newEnv(), stalled, r.drain.patience, func(renewed []End) {
		r.renewing = false
		for _, end := range renewed {
			if _, isLeft := r.drain.left[end.partition()]; isLeft && end.Offset >= 0 {
				r.drain.left[end.partition()], r.ends[r.places[end.partition()]] = end, end
			}
		}
		if len(r.drain.left) > 0 {
			r.settle()
		}
	}).send()
}

// move drops what the log no longer holds: its tail after a truncation, or all that was read when its start has moved.
func (r *finalReader) move(m consumer.Move) {
	log := r.logs[m.TopicPartition]
	if m.Reason == history.SeekTruncation && m.Offset >= log.Offset {
		log.Records = below(log.Records, m.Offset)
	} else {
		log.Offset, log.Records = m.Offset, nil
	}
	if len(log.Records) == 0 {
		log.Node, log.Epoch = history.NodeOf(m.Node), m.Epoch
	}
}

// keep begins a log anew when its leader changes. A consumer asks a new leader only where its own last epoch ends, and
// so can keep records of a deposed leader below that offset. The log would then be one that no broker ever had.
func (r *finalReader) keep(fetched []consumer.Fetched) {
	for _, f := range fetched {
		log := r.logs[f.TopicPartition]
		if len(log.Records) > 0 && f.Epoch != log.Epoch {
			log.Records = nil
			r.consumer.Unassign(f.TopicPartition)
			r.consumer.Assign(f.TopicPartition)
			continue
		}
		log.Node, log.Epoch = history.NodeOf(f.Node), f.Epoch
		log.Records = appendDescribed(slices.Grow(log.Records, len(f.Records)), f.Records)
		r.drain.noteMove(f.TopicPartition, f.Position)
	}
	r.settle()
	r.consumer.Poll(r.keep)
}

func (r *finalReader) settle() {
	r.drain.settle(r.consumer, func(end End) bool {
		log := r.logs[end.partition()]
		if r.env.MayBeDeposed != nil && r.env.MayBeDeposed(end.partition(), log.Node, log.Epoch) {
			return false // Its log may hold what the partition has lost or is about to, the sentinel too.
		}
		_, leaderEpoch, _ := r.consumer.Position(end.partition())
		if leaderEpoch > end.leaderEpoch && log.Offset <= end.Offset && !slices.ContainsFunc(log.Records, func(kept history.Record) bool { return kept.ID == end.id }) {
			return false // A later leader's log has other records there, and may go on. The review writes a new sentinel.
		}
		log.Records = below(log.Records, end.Offset+1)
		r.env.record(*log)
		log.Records = nil // The history has its own copy.
		_, epoch, _ := r.consumer.Consumed(end.partition())
		r.ends[r.places[end.partition()]].leaderEpoch = min(epoch, end.leaderEpoch)
		r.consumer.Unassign(end.partition())
		return true
	})
}

func below(records []history.Record, offset int64) []history.Record {
	for len(records) > 0 && records[len(records)-1].Offset >= offset {
		records = records[:len(records)-1]
	}
	return records
}
