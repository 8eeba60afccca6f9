package workloads

import (
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/host"
)

// workSlice is the most work that is recorded as one entry, unless a single record takes longer.
const workSlice = 50 * time.Millisecond

// worker processes records in order, and records each stretch when it has finished it.
type worker struct {
	perRecord time.Duration
	record    history.Recorder
	// progressed runs after each stretch that took time.
	progressed func()
	timer      *host.Alarm
	// queue holds Process entries, and backlog counts their records. The caller bounds it.
	queue   []history.Entry
	backlog int
	// stretch is how many records are in hand.
	stretch int
}

func newWorker(h host.Host, perRecord time.Duration, record history.Recorder, progressed func()) *worker {
	w := &worker{perRecord: perRecord, record: record, progressed: progressed}
	w.timer = host.NewAlarm(h, w.finish)
	return w
}

func (w *worker) add(topic string, partition int32, records []history.Record) {
	work := history.Entry{Type: history.Process, Topic: topic, Partition: partition, Records: records}
	if w.perRecord == 0 {
		w.record(work)
		return
	}
	w.queue, w.backlog = append(w.queue, work), w.backlog+len(records)
	if len(w.queue) == 1 {
		w.begin()
	}
}

func (w *worker) begin() {
	w.stretch = min(len(w.queue[0].Records), max(1, int(workSlice/w.perRecord)))
	w.timer.Set(time.Duration(w.stretch) * w.perRecord)
}

func (w *worker) finish() {
	work := w.queue[0]
	work.Records, w.queue[0].Records = work.Records[:w.stretch:w.stretch], work.Records[w.stretch:]
	w.backlog -= w.stretch
	w.record(work)
	if len(w.queue[0].Records) == 0 {
		w.queue = w.queue[1:]
	}
	if len(w.queue) > 0 {
		w.begin()
	}
	w.progressed()
}
