package detect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/chain"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
	"github.com/brokerlab/brokerlab/internal/event"
)

// reading is how far one life of a consumer got in a partition.
type reading struct {
	// first and last are polls or seeks, and drain is its report at the end. Each may be nil.
	first, last, drain *history.Line
}

// findUnread finds the records that a consumer without a group missed at either end of a partition: below where it
// began under auto.offset.reset=earliest, or above where it reported the end. It leaves what lies between to pollSkips.
//
// It passes over what Kafka did not owe the consumer, such as records that retention took first, since that is no
// anomaly. It leaves a consumer that gave up to Stalls, and cannot judge one that never says how it ended.
func (d *Detector) findUnread(found *Findings) {
	readings, stalled := readingsOf(d.run), map[event.TopicPartition]bool{}
	for _, e := range d.run.Stalls {
		stalled[e.TopicPartition()] = true
	}
	for _, c := range d.run.Header.Clients {
		if c.Role != history.RoleConsumer || c.Group != "" {
			continue
		}
		for _, topic := range slices.Compact(slices.Sorted(slices.Values(c.AllTopics()))) {
			for _, p := range d.run.PartitionsOf(topic) {
				d.judgeReader(c.Name, p, readings[reader{c.Name, p.TopicPartition}], stalled[p.TopicPartition], found)
			}
		}
	}
}

type reader struct {
	client string
	event.TopicPartition
}

// readingsOf lists each client's readings in order of its lives.
func readingsOf(run *facts.Run) map[reader][]*reading {
	readings, byLife := map[reader][]*reading{}, map[reader]map[int]*reading{}
	for _, e := range slices.Concat(run.Consumption, run.Drains) {
		key := reader{e.Client, e.TopicPartition()}
		if e.Type != history.OK || run.GroupOf(e) != "" {
			continue
		}
		if byLife[key] == nil {
			byLife[key] = map[int]*reading{}
		}
		r := byLife[key][e.Incarnation]
		if r == nil {
			r = &reading{}
			byLife[key][e.Incarnation], readings[key] = r, append(readings[key], r)
		}
		if e.Op == history.OpDrain {
			r.drain = e
		} else {
			r.first, r.last = cmp.Or(r.first, e), e
		}
	}
	return readings
}

func (d *Detector) judgeReader(client string, p *facts.Partition, readings []*reading, stalled bool, found *Findings) {
	rules, last := d.rules.For(p.TopicPartition), &reading{}
	if len(readings) > 0 {
		last = readings[len(readings)-1]
	}
	for record := range d.owedWork(p.TopicPartition) {
		var missed *history.Line
		for _, r := range readings {
			if r.first != nil && rules.OwedBelow(r.first, record) {
				missed = r.first
			}
		}
		if last.last == nil || record.Offset >= facts.Position(last.last) {
			switch {
			case last.drain != nil && rules.OwedAbove(last.drain, record):
				missed = last.drain
			case last.drain == nil && !stalled:
				found.Undecided = append(found.Undecided, fmt.Sprintf("%s neither read to the end of %s nor reported that it gave up.", client, p.Name()))
				return
			}
		}
		if missed != nil {
			found.add(instance(p.TopicPartition, record.Offset, when(record)), permit.Grant{}, func(story *chain.Story) string {
				story.Unread(missed, record)
				return fmt.Sprintf("%s was never given record %s, at offset %d of %s", client, record.Record.ID, record.Offset, p.Name())
			})
		}
	}
}
