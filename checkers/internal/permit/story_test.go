package permit_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

var orders = event.TopicPartition{Topic: "orders"}

// The tests of this package go through checkers.Check, since a permit shows only in the anomalies that it is granted to.

// story builds a history of orders/0, one entry a millisecond. Records are named by words, such as "a b c".
// The topic has three replicas and min.insync.replicas=2, and broker 1 leads it in epoch 0.
type story struct {
	Header  history.Header
	Entries []history.Entry
	// node and epoch are those of whoever answers next.
	node, epoch int32
	lastEpoch   int32
	lawless     bool
	sends       map[string]history.Entry
	operations  int64
}

func newStory() *story {
	s := &story{sends: map[string]history.Entry{}, lastEpoch: -1}
	s.Header = history.Header{
		Version: history.Version,
		Config:  map[string]string{"min.insync.replicas": "2"},
		Topics:  []history.Topic{{Name: "orders", Partitions: 1, Replication: 3}},
		Clients: []history.Client{
			{Name: "shop", Role: history.RoleProducer, Config: map[string]string{}},
			{Name: "audit", Role: history.RoleConsumer, Config: map[string]string{}},
			{Name: "lab", Role: history.RoleLab},
		},
	}
	return s.elect(1, event.ElectedAtCreation, 0)
}

func set(config map[string]string, settings string) {
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		config[name] = value
	}
}

func (s *story) cluster(settings string) *story  { set(s.Header.Config, settings); return s }
func (s *story) producer(settings string) *story { set(s.Header.Clients[0].Config, settings); return s }
func (s *story) consumer(settings string) *story { set(s.Header.Clients[1].Config, settings); return s }

func (s *story) add(e history.Entry) *story {
	e.Time = time.Millisecond
	if len(s.Entries) > 0 {
		e.Time += s.last().Time
	}
	s.Entries = append(s.Entries, e)
	return s
}

func (s *story) last() *history.Entry { return &s.Entries[len(s.Entries)-1] }

// with changes the last entry.
func (s *story) with(change func(*history.Entry)) *story { change(s.last()); return s }

func (s *story) wait(d time.Duration) *story {
	return s.event(event.Warning{Text: "time passes"}).with(func(e *history.Entry) { e.Time += d })
}

func (s *story) from(node, epoch int32) *story { s.node, s.epoch = node, epoch; return s }

// records gives words consecutive offsets. The word "-" leaves a gap, and a record's key is its first letter.
func records(offset int64, words string) []history.Record {
	var list []history.Record
	for i, word := range strings.Fields(words) {
		if word != "-" {
			list = append(list, history.Record{Offset: offset + int64(i), ID: word, Key: word[:1], Sum: 7})
		}
	}
	return list
}

func (s *story) send(words string) *story { return s.sendBy("shop", words) }

func (s *story) sendBy(client, words string) *story {
	for word := range strings.FieldsSeq(words) {
		s.operations++
		s.add(history.Entry{Type: history.Invoke, Op: history.OpSend, ID: s.operations, Client: client, Topic: "orders", Records: records(0, word)})
		s.sends[word] = *s.last()
	}
	return s
}

func (s *story) complete(word string, outcome history.Type, offset int64) *story {
	e := s.sends[word]
	e.Type, e.Offset, e.Records, e.Node, e.Epoch, e.Attempts = outcome, offset, nil, history.NodeOf(s.node), s.epoch, 1
	return s.add(e)
}

func (s *story) ack(offset int64, word string) *story { return s.complete(word, history.OK, offset) }
func (s *story) fail(word string) *story              { return s.complete(word, history.Fail, 0) }
func (s *story) giveUp(word string) *story            { return s.complete(word, history.Unknown, 0) }
func (s *story) retried() *story                      { return s.with(func(e *history.Entry) { e.Attempts = 2 }) }

func (s *story) refused(word, code string) *story {
	return s.fail(word).with(func(e *history.Entry) { e.Attempts, e.Reason = 1, code })
}

// write sends records one at a time, and has them acknowledged from an offset on.
func (s *story) write(offset int64, words string) *story {
	for _, r := range records(offset, words) {
		s.send(r.ID).ack(r.Offset, r.ID)
	}
	return s
}

func (s *story) poll(offset int64, words string) *story {
	return s.add(history.Entry{
		Type: history.OK, Op: history.OpPoll, Client: "audit", Topic: "orders", Node: history.NodeOf(s.node), Epoch: s.epoch,
		Offset: offset, Records: records(offset, words),
	})
}

func (s *story) seek(offset int64, reason string) *story {
	return s.add(history.Entry{Type: history.OK, Op: history.OpSeek, Client: "audit", Topic: "orders", Offset: offset, Reason: reason})
}

func (s *story) ask(client string) *story {
	return s.add(history.Entry{Type: history.Invoke, Op: history.OpLatest, Client: client, Topic: "orders"})
}

func (s *story) answer(client string, offset int64) *story {
	return s.add(history.Entry{Type: history.OK, Op: history.OpLatest, Client: client, Topic: "orders", Offset: offset, Node: history.NodeOf(s.node), Epoch: s.epoch})
}

func (s *story) latest(offset int64) *story { return s.ask("lab").answer("lab", offset) }

func (s *story) final(start int64, words string) *story {
	return s.add(history.Entry{Type: history.FinalRead, Client: "lab", Topic: "orders", Offset: start, Records: records(start, words)})
}

func (s *story) stall(client string) *story {
	return s.add(history.Entry{Type: history.Fail, Op: history.OpDrain, Client: client, Topic: "orders"})
}

func (s *story) fault(verb string, brokers ...int) *story {
	f := &history.FaultRecord{Phase: history.Injected, Verb: verb, Text: verb}
	for _, id := range brokers {
		f.Nodes = append(f.Nodes, fmt.Sprint("broker-", id))
	}
	return s.add(history.Entry{Type: history.Fault, Fault: f})
}

func (s *story) revoke(user, operation, resource string) *story {
	f := s.fault("revoke").last().Fault
	f.Users, f.Operation, f.Resource = []string{user}, operation, resource
	return s
}

// event adds one. Unless the story is lawless, an election comes with the decisions that make it legal.
func (s *story) event(e event.Event) *story {
	s.add(history.Entry{Type: history.Event, Event: e})
	if change, ok := e.(event.PartitionChanged); ok && !s.lawless && !s.Header.Polled {
		at := s.last().Time
		for _, before := range s.prelude(change) {
			s.Entries = slices.Insert(s.Entries, len(s.Entries)-1, history.Entry{Time: at, Type: history.Event, Event: before})
		}
	}
	return s
}

// prelude takes a partition from its last state to one from which Kafka would make a change.
func (s *story) prelude(change event.PartitionChanged) []event.Event {
	var was *event.PartitionChanged
	for _, e := range s.Entries[:len(s.Entries)-1] {
		if earlier, ok := e.Event.(event.PartitionChanged); ok && earlier.TopicPartition == change.TopicPartition {
			was = &earlier
		}
	}
	if was == nil || change.Leader == event.NoLeader || change.Leader == was.Leader && !change.Election.IsLossy() {
		return nil
	}
	was.Election = ""
	joined, led, empty := *was, *was, *was
	joined.ISR = append(slices.Clone(was.ISR), change.Leader)
	led.Leader, led.ISR = change.Leader, []int32{change.Leader}
	empty.Leader, empty.ISR, empty.ELR = event.NoLeader, nil, nil
	switch {
	case change.Election == event.ElectedUnclean:
		return []event.Event{empty}
	case change.Election == event.ElectedLastKnown:
		return []event.Event{joined, led, empty}
	case slices.Contains(was.ISR, change.Leader):
		return nil
	}
	return []event.Event{joined}
}
func (s *story) decide(leader int32, how event.Election, isr ...int32) *story {
	s.lastEpoch++
	return s.event(event.PartitionChanged{
		TopicPartition: orders, Leader: leader, LeaderEpoch: s.lastEpoch, Replicas: []int32{1, 2, 3}, ISR: isr, Election: how,
	})
}

// elect makes a broker the leader, with a log that ends at an offset, and has it answer from now on.
func (s *story) elect(leader int32, how event.Election, endOffset int64) *story {
	s.decide(leader, how, leader).from(leader, s.lastEpoch)
	return s.event(event.BecameLeader{TopicPartition: orders, Broker: leader, Epoch: s.epoch, EndOffset: endOffset})
}

func (s *story) returns(broker int32) *story {
	return s.event(event.BrokerRegistered{Broker: broker, Unclean: true}).event(event.BrokerUnfenced{Broker: broker})
}

// halts ends a broker on a full disk, and haltsUnprovoked for no reason.
func (s *story) halts(broker int) *story { return s.fault("disk-full", broker).haltsUnprovoked(broker) }

func (s *story) haltsUnprovoked(broker int) *story {
	return s.add(history.Entry{Type: history.Event, Client: fmt.Sprint("broker-", broker), Event: event.NodeExited{Error: "disk error"}})
}

func (s *story) withoutEvents() *story {
	s.Entries = slices.DeleteFunc(s.Entries, func(e history.Entry) bool { return e.Type == history.Event })
	return s
}

func (s *story) history() *history.History { return history.Of(s.Header, s.Entries...) }

// check judges the history as it comes back from its file.
func (s *story) check(t *testing.T) checkers.Result {
	t.Helper()
	var file bytes.Buffer
	if err := s.history().Write(&file); err != nil {
		t.Fatal(err)
	}
	h, err := history.Read(&file)
	if err != nil {
		t.Fatal(err)
	}
	result := checkers.Check(h)
	for _, a := range result.Anomalies {
		wantOrderedChain(t, a)
		if (a.PermittedBy == "") != (a.Source == "") || a.Cure.Text != "" && a.Chain[len(a.Chain)-1].Text != a.Cure.Text {
			t.Errorf("%s by %q has the source %q and the cure %+v", a.Kind, a.PermittedBy, a.Source, a.Cure)
		}
	}
	return result
}

// wantOrderedChain holds for every anomaly of every story.
func wantOrderedChain(t *testing.T, a checkers.Anomaly) {
	t.Helper()
	steps := a.Chain
	if n := len(steps); n > 0 && steps[n-1].Seconds == nil && a.PermittedBy != "" {
		steps = steps[:n-1] // the cure
	}
	if len(steps) == 0 {
		t.Errorf("no step tells of this %s: %s", a.Kind, a.Explanation)
	}
	for i, step := range steps {
		if step.Seconds == nil || step.Text == "" || i > 0 && *step.Seconds < *steps[i-1].Seconds {
			t.Fatalf("step %d of the chain of %s is empty or out of order: %+v", i, a.Kind, a.Chain)
		}
	}
}

// cases maps a story's name to the story and what is found in it, such as "2 by acks=1, 1 unpermitted".
type cases map[string]struct {
	story *story
	want  string
}

// doubted is what a case wants if the history cannot show whether a permit applies.
const doubted = "in doubt"

func inDoubt(result checkers.Result) bool {
	return slices.ContainsFunc(result.Undecided, func(sentence string) bool { return strings.Contains(sentence, "cannot show") })
}

// expiring gives the topic a retention that any record has outlived.
func (s *story) expiring() *story { return s.cluster("log.retention.ms=1") }

// run compares the anomalies of one kind.
func (c cases) run(t *testing.T, kind checkers.Kind) {
	for name, test := range c {
		t.Run(name, func(t *testing.T) {
			result := test.story.check(t)
			var got []string
			for _, a := range result.Anomalies {
				switch {
				case a.Kind != kind:
				case a.PermittedBy == "":
					got = append(got, fmt.Sprint(a.Count, " unpermitted"))
				default:
					got = append(got, fmt.Sprint(a.Count, " by ", a.PermittedBy))
				}
			}
			if inDoubt(result) && test.want == doubted {
				got = append(got, doubted)
			}
			wantNoExcuse(t, test.story, kind, result)
			if strings.Join(got, ", ") != test.want {
				t.Errorf("%s: got %q, want %q\n%+v", kind, got, test.want, result)
			}
		})
	}
}
