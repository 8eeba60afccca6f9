package draw

import (
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// Habits is what a run without faults has shown of a service.
type Habits struct {
	// Produces says that it writes to some topic, and Transacts that it does so in transactions.
	Produces, Transacts bool
	// OffsetsInTransactions says that it has sent a TxnOffsetCommit.
	OffsetsInTransactions bool
	// Simulated says that it is a guest, whose power and clock can fail too.
	Simulated bool
}

// HabitsIn reads them from a history.
func HabitsIn(h *history.History) (habits Habits) {
	for _, e := range h.Lines {
		if e.Exchange != nil {
			habits.Produces = habits.Produces || e.Exchange.API == kmsg.Produce.Name()
			habits.Transacts = habits.Transacts || e.Exchange.Transactional
			habits.OffsetsInTransactions = habits.OffsetsInTransactions || e.Exchange.API == kmsg.TxnOffsetCommit.Name()
		}
	}
	return habits
}

// windows aims faults at the moments in which services go wrong. All of them are within what Kafka guarantees of a
// topic that can spare one broker, so what they find is the service's or its client's.
type windows struct {
	dice
	Habits
	spec.Service
	scenario spec.Scenario
	// at is when the round begins, and instance is whom it goes for.
	at       time.Duration
	instance string
	faults   []spec.Fault
}

// ServiceFaults returns a scenario that has a service, with its faults drawn afresh in two rounds or more. Seeds in a
// row begin with each kind of round in turn, so that the first few runs try them all.
func ServiceFaults(base spec.Scenario, seed uint64, habits Habits) spec.Scenario {
	full := spec.WithDefaults(base)
	w := &windows{dice: newDice(seed, faultStream), Habits: habits, Service: full.Services[0], scenario: full}
	rounds := w.rounds()
	const roundLength = 3 * time.Second
	next := rounds[(seed-1)%uint64(len(rounds))]
	for w.at = 300 * time.Millisecond; w.at == 300*time.Millisecond || w.at+roundLength < full.Duration; w.at += roundLength {
		w.instance = fault.NodeName(w.Name, w.between(1, w.Count))
		next()
		next = oneOf(w.dice, rounds...)
	}
	base.Seed, base.Faults, base.Expect = seed, slices.DeleteFunc(w.faults, func(f spec.Fault) bool { return f.At >= full.Duration }), nil
	return base
}

func (w *windows) rounds() []func() {
	rounds := []func(){w.failBroker, w.cutOff}
	if w.Produces {
		rounds = append([]func(){w.loseAnswers, w.refuseOutputs, w.crashAfterAck, w.moveLeaders}, rounds...)
	}
	if w.Group != "" {
		rounds = slices.Concat([]func(){w.crashAfterCommit, w.rebalanceWithWork}, rounds, []func(){w.zombie, w.disturbCommits})
	} else {
		rounds = append(rounds, w.restart)
	}
	if w.Simulated {
		rounds = append(rounds, w.losePower, w.jumpClock)
	}
	if w.Group != "" && w.Produces {
		rounds = slices.Insert(rounds, 0, w.crashWithOutputsPending)
	}
	if w.Produces && w.Guarantee != history.AtLeastOnce { // Repeats count, so the rounds that make them come first too.
		rounds = slices.Insert(rounds, 0, w.crashAfterAck, w.loseAnswers)
	}
	return rounds
}

// add has a fault begin some time into the round.
func (w *windows) add(after time.Duration, f spec.Fault, lasts time.Duration) {
	f.At, f.For = w.at+after, lasts
	w.faults = append(w.faults, f)
}

func (w *windows) millis(low, high int) time.Duration {
	return time.Duration(w.between(low/50, high/50)) * 50 * time.Millisecond
}

// onAnswer has a fault wait until one of the instance's requests is answered.
func (w *windows) onAnswer(api string, f spec.Fault) spec.Fault {
	f.On, f.Where = fault.OnAnswer, fault.Where{API: api, Node: w.instance}
	return f
}

func (w *windows) crash(after time.Duration, api string) {
	w.add(after, w.onAnswer(api, do(fault.Kill, w.instance)), w.millis(300, 800))
}

// commitAPI is the request that makes an input count as done.
func (w *windows) commitAPI() string {
	if w.OffsetsInTransactions {
		return "EndTxn"
	}
	return "OffsetCommit"
}

func (w *windows) partition() string {
	topics := slices.DeleteFunc(slices.Clone(w.scenario.Topics), func(t spec.Topic) bool { return t.Name != w.Reads && t.Name != w.Writes })
	topic := oneOf(w.dice, topics...)
	return fmt.Sprintf("%s/%d", topic.Name, w.IntN(topic.Partitions))
}

func (w *windows) crashAfterCommit() { w.crash(w.millis(0, 500), w.commitAPI()) }

// crashWithOutputsPending keeps outputs in the client for long enough to span an auto-commit's five seconds, or else for
// the round. A request that is only held would still arrive after the crash.
func (w *windows) crashWithOutputsPending() {
	refusal := do(fault.Refuse, w.instance)
	refusal.API, refusal.Code = "Produce", "NOT_ENOUGH_REPLICAS"
	w.add(0, refusal, max(2*time.Second, 5500*time.Millisecond-2*w.at))
	w.crash(300*time.Millisecond, w.commitAPI())
}

// crashAfterAck widens the moment between an output and the commit of its input.
func (w *windows) crashAfterAck() {
	if w.Group != "" && !w.OffsetsInTransactions {
		w.add(0, w.refusal(w.instance, "OffsetCommit"), 1500*time.Millisecond)
	}
	if w.Transacts && (!w.OffsetsInTransactions || w.chance(40)) {
		w.crash(100*time.Millisecond, "EndTxn")
	} else {
		w.crash(100*time.Millisecond, "Produce")
	}
}

func (w *windows) loseAnswers() {
	f := do(fault.DropResponse, w.instance)
	if f.API, f.Count = "Produce", w.between(1, 3); w.Transacts && w.chance(50) {
		f.API = "EndTxn"
	}
	w.add(0, f, 0)
	held := do(fault.Delay, w.instance)
	held.API, held.Count, held.By = f.API, 1, w.millis(1000, 3000)
	w.add(w.millis(500, 1000), held, 0)
}

// refuseOutputs ends with an error that no client retries.
func (w *windows) refuseOutputs() {
	w.add(0, w.refusal(w.instance, "Produce"), w.millis(500, 2500))
	final := do(fault.Refuse, w.instance)
	final.API, final.Code, final.Count = "Produce", "UNKNOWN_SERVER_ERROR", 1
	w.add(2600*time.Millisecond, final, 0)
}

// moveLeaders has new producers meet leaders that have yet to hear of them, with several batches in flight. A broker
// seldom takes over just between two of those, so single refusals stand for that moment too.
func (w *windows) moveLeaders() {
	slow, early := do(fault.Delay, w.Name), do(fault.Refuse, w.Name)
	slow.By = w.millis(50, 100)
	early.API, early.Code, early.Count, early.Every = "Produce", "NOT_LEADER_OR_FOLLOWER", 1, w.millis(100, 200)
	w.add(0, slow, 0)
	w.add(0, early, 0)
	for _, t := range w.scenario.Topics {
		for partition := 0; partition < min(t.Partitions, 4) && t.Replication > 1 && (t.Name == w.Writes || w.Writes == "" && t.Name == w.Reads); partition++ {
			move := do(fault.MoveLeader, fmt.Sprintf("%s/%d", t.Name, partition))
			move.Every = w.millis(200, 400)
			w.add(0, move, 0)
		}
	}
}

func (w *windows) rebalanceWithWork() {
	w.add(w.millis(0, 500), do(fault.Rebalance, w.Group), w.millis(500, 1500))
	if w.chance(50) {
		w.restart()
	}
}

func (w *windows) restart() {
	if w.chance(30) {
		roll := do(fault.Roll, w.Name)
		roll.With = oneOf(w.dice, "", fault.Kill)
		w.add(0, roll, 0)
	} else {
		w.add(w.millis(500, 1500), do(oneOf(w.dice, fault.Stop, fault.Kill), w.instance), w.millis(200, 800))
	}
}

// zombie has an instance wake up with work in hand, after its partitions have gone to another.
func (w *windows) zombie() {
	eviction := do(fault.Evict, w.Group)
	if eviction.Member = w.instance; w.chance(70) {
		w.add(0, w.onAnswer("Fetch", do(fault.Pause, w.instance)), w.millis(1500, 2500))
	}
	w.add(600*time.Millisecond, eviction, 0)
}

func (w *windows) disturbCommits() {
	api := "OffsetCommit"
	if w.OffsetsInTransactions {
		api = oneOf(w.dice, "TxnOffsetCommit", "EndTxn")
	}
	f := do(oneOf(w.dice, fault.DropResponse, fault.Delay, fault.Refuse), w.instance)
	switch f.API, f.Count = api, w.between(1, 3); f.Verb {
	case fault.Delay:
		f.By = w.millis(500, 2000)
	case fault.Refuse:
		f.Code = w.refusal(w.instance, api).Code
	}
	w.add(0, f, 0)
	if w.chance(50) {
		w.restart()
	}
}

func (w *windows) failBroker() {
	victim := "leader(" + w.partition() + ")"
	if w.Group != "" && w.chance(40) {
		victim = "coordinator(" + w.Group + ")"
	}
	w.add(w.millis(0, 500), do(oneOf(w.dice, fault.Kill, fault.Kill, fault.Stop, fault.Pause, fault.Isolate), victim), w.millis(1000, 2000))
}

func (w *windows) cutOff() {
	if w.chance(70) {
		w.add(w.millis(0, 500), do(fault.Isolate, w.instance), w.millis(1000, 2500))
		return
	}
	f := do(fault.Throttle, w.instance)
	f.By = w.millis(200, 1000)
	w.add(0, f, 2*time.Second)
}
