package loopback

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/fault"
)

// call asks one broker for its versions, and reports the outcome on a channel.
func (s *stage) call(client *kgo.Client, broker int) <-chan error {
	outcome := make(chan error, 1)
	go func() {
		_, err := client.SeedBrokers()[broker-1].Request(s.ctx, kmsg.NewPtrApiVersionsRequest())
		outcome <- err
	}()
	return outcome
}

// settle makes round trips past the proxy, which gives whatever is wrongly on its way the time to arrive.
func (s *stage) settle() {
	s.t.Helper()
	witness := s.app("witness", kgo.Dialer(s.Dial))
	for range 50 {
		s.must(<-s.call(witness, 1))
	}
}

func TestCutsReachTheClientsThatTheyName(t *testing.T) {
	// The client "1" has the client.id of a broker.
	clients, one := []string{"shop", "1"}, []string{"broker-1"}
	for _, c := range []struct {
		fault fault.Fault
		cut   []string
	}{
		{verb("isolate", "broker-1"), []string{"shop>1", "1>1"}},
		{verb("isolate", "clients"), []string{"shop>1", "shop>2", "1>1", "1>2"}},
		{verb("isolate", "client(1)"), []string{"1>1", "1>2"}},
		{verb("isolate", "broker-1", "client(shop)"), []string{"shop>2", "1>1"}},
		{fault.Fault{Verb: "isolate", Who: one, From: []string{"client(shop)"}, OneWay: true}, []string{"shop>1"}},
		{fault.Fault{Verb: "isolate", Who: one, From: []string{"brokers"}}, nil},
		{fault.Fault{Verb: "partition", Sides: [][]string{{"broker-1", "client(shop)"}, {"broker-2", "clients"}}}, []string{"shop>2", "1>1"}},
	} {
		t.Run(fmt.Sprint(c.fault.Verb, c.fault.Who, c.fault.From), func(t *testing.T) {
			s := newStage(t)
			// One client is connected beforehand, and the other comes during the fault.
			early := s.app(clients[0])
			s.must(errors.Join(<-s.call(early, 1), <-s.call(early, 2)))
			fault := s.request(c.fault)
			stalled := map[string]<-chan error{}
			for i, client := range []*kgo.Client{early, s.app(clients[1])} {
				for broker := 1; broker <= 2; broker++ {
					if link := fmt.Sprint(clients[i], ">", broker); slices.Contains(c.cut, link) {
						stalled[link] = s.call(client, broker)
					} else {
						s.must(<-s.call(client, broker))
					}
				}
			}
			s.settle()
			for link, outcome := range stalled {
				if len(outcome) > 0 {
					t.Fatalf("%s got through, with error %v", link, <-outcome)
				}
			}
			s.must(s.Undo(fault.ID))
			for _, outcome := range stalled {
				s.must(<-outcome)
			}
		})
	}
}

func TestDelayHoldsOneClientsTrafficOrRequests(t *testing.T) {
	s := newStage(t)
	s.createOrders(1)
	s.request(fault.Fault{Verb: "delay", Who: []string{"client(far)"}, By: time.Hour})
	s.request(fault.Fault{Verb: "delay", Who: []string{"client(shop)"}, By: time.Hour, API: "Produce"})
	far, shop := s.call(s.app("far"), 1), s.app("shop")
	s.must(<-s.call(shop, 1))
	shop.Produce(s.ctx, &kgo.Record{Topic: "orders", Value: []byte("held")}, nil)
	s.send(s.app("other"), 0, "a")
	s.settle()
	s.equal(len(far), 0)
	s.equal(s.shown(false), "0@0=a")
}

func TestADroppedAnswerDuplicatesARecordUnlessItsProducerIsIdempotent(t *testing.T) {
	s := newStage(t)
	s.createOrders(1)
	plain := s.app("plain", kgo.DisableIdempotentWrite())
	s.request(fault.Fault{Verb: "drop-response", Who: []string{"client(plain)"}, API: "Produce", Count: 1})
	s.send(s.app("other", kgo.DisableIdempotentWrite()), 0, "a")
	s.send(plain, 0, "b", "c")
	s.request(fault.Fault{Verb: "drop-response", Who: []string{"leader(orders/0)"}, API: "Produce", Count: 1})
	s.send(s.app("idempotent"), 0, "d")
	s.send(plain, 0, "e")
	s.equal(s.shown(false), "0@0=a 0@1=b 0@2=b 0@3=c 0@4=d 0@5=e")
	s.equal(len(s.Faults()), 0)
}

func TestTheLabsOwnCallsMeetNoFaultOnClients(t *testing.T) {
	s := newStage(t)
	s.request(fault.Fault{Verb: "drop-response", Who: []string{"clients"}, API: "ListOffsets", Count: 1})
	cut := s.inject("isolate", "clients")
	s.createOrders(1)
	s.inject("move-leader", "orders/0")
	s.equal(s.shown(false), "")
	s.must(s.Undo(cut.ID))
	broker := s.app("brokerlab").SeedBrokers()[0]
	if _, err := broker.Request(s.ctx, kmsg.NewPtrListOffsetsRequest()); err == nil {
		t.Fatal("the one dropped answer was not left for a client")
	}
	_, err := broker.Request(s.ctx, kmsg.NewPtrListOffsetsRequest())
	s.must(err)
}

func TestAMalformedRequestSaysWhatIsWrong(t *testing.T) {
	s := newStage(t)
	s.createOrders(1)
	partition := []string{"orders/0"}
	for words, r := range map[string]fault.Fault{
		`did you mean "move-leader"?`:        verb("move-leadr", "orders/0"),
		"evict takes the name of a":          verb("evict"),
		"takes the name of a consumer":       verb("evict", "a", "b"),
		`did you mean "orders/0"?`:           verb("move-leader", "orders"),
		"elect takes preferred or unclean":   verb("elect", "best"),
		`reassign needs "to"`:                verb("reassign", "orders/0"),
		"kill cannot act on clients":         verb("kill", "clients"),
		"pause cannot act on client(shop)":   verb("pause", "client(shop)"),
		"client needs a client.id":           verb("isolate", "client()"),
		"takes one broker":                   {Verb: "move-leader", Who: partition, To: []int32{1, 2}},
		"there is no broker 4":               {Verb: "move-leader", Who: partition, To: []int32{4}},
		"broker 1 is listed twice":           {Verb: "reassign", Who: partition, To: []int32{1, 1}},
		`move-leader does not take "member"`: {Verb: "move-leader", Who: partition, Member: "a"},
		`evict does not take "by"`:           {Verb: "evict", Who: []string{"g"}, By: time.Second},
		"evict is never undone":              {Verb: "evict", Who: []string{"g"}, For: time.Second},
		"for must be more than 0":            {Verb: "kill", Who: []string{"broker-1"}, For: -time.Second},
	} {
		if _, ok := errors.AsType[*fault.Error](s.refusal(r, words)); !ok {
			t.Errorf("%q is not a FaultError", words)
		}
	}
	s.equal(len(s.Faults()), 0)
}
