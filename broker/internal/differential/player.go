package differential

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/wire"
)

// Settings are those of both brokers. They take away what would make an answer depend on time.
var Settings = []string{
	"offsets.topic.replication.factor=1", "offsets.topic.num.partitions=1",
	"transaction.state.log.replication.factor=1", "transaction.state.log.num.partitions=1", "transaction.state.log.min.isr=1",
	"log.segment.bytes=1073741824", "log.retention.hours=168", "log.retention.ms=-1", "log.retention.check.interval.ms=86400000",
	"log.cleaner.min.compaction.lag.ms=3000000000000", "log.cleaner.backoff.ms=50", "log.cleaner.dedupe.buffer.size=2097152",
	"max.incremental.fetch.session.cache.slots=100000",
	"group.initial.rebalance.delay.ms=0", "group.consumer.assignment.interval.ms=0", "group.consumer.assignor.offload.enable=false",
	// Of two members, the one that is left must lead. Of more, Kafka would pick by the hash of a random id.
	"group.max.size=2", "group.consumer.max.size=3", "group.consumer.assignors=range",
}

// Broker is a cluster of one broker, as one sequence sees it. Its methods block.
type Broker interface {
	// Send writes a request to one of the sequence's connections, which are numbered.
	Send(connection int, req kmsg.Request) Reply
	Pause(time.Duration)
	// AwaitMetadata returns once the broker has acted on all that its controller has decided.
	AwaitMetadata()
}

// Reply gives the answer to a request, which is nil if the connection ended instead. Unless it is to wait, the answer may not have come.
type Reply func(wait bool) (resp kmsg.Response, came bool)

// player plays one sequence to one broker, and keeps what a client would know.
type player struct {
	Sequence
	broker     Broker
	random     *rand.Rand
	names      *names
	transcript Transcript

	topics        map[string]*topic
	session       fetchSession
	idempotent    [2]producer
	transactional [2]producer
	members       [3]member
	compactions   int64
	// uncleanable is set once a batch may have been stored at which Kafka's cleaner gives up, such as one of epoch -1.
	uncleanable bool
}

// Play gives the broker's answers. Every name begins with prefix, which no other sequence on that broker may have had.
func (s Sequence) Play(broker Broker, prefix string) Transcript {
	p := &player{Sequence: s, broker: broker, names: newNames(prefix), topics: map[string]*topic{}}
	for _, step := range s.steps {
		p.random = rand.New(rand.NewPCG(step.seed, 0))
		step.play(p)
		p.collectHeld()
		// No two steps share a reading of the broker's clock.
		broker.Pause(time.Millisecond)
	}
	p.tidy()
	return p.transcript
}

// tidy keeps a broker that many sequences share from filling with partitions.
func (p *player) tidy() {
	p.askAside(&kmsg.DeleteTopicsRequest{Version: 5, TimeoutMillis: timeoutMs, TopicNames: p.topicNames()})
}

const (
	timeoutMs = 60_000
	// longMs outlasts any sequence.
	longMs = 600_000
)

// ask puts a request and its answer in the transcript. If the connection ends instead, the answer is an empty one and ok is false.
func ask[R kmsg.Response](p *player, req kmsg.Request) (resp R, ok bool) {
	answer := p.askAside(req)
	p.note(req, answer)
	if answer == nil {
		return req.ResponseKind().(R), false
	}
	return answer.(R), true
}

// tell is ask for an answer from which the client learns nothing.
func (p *player) tell(req kmsg.Request) { p.note(req, p.askAside(req)) }

// askAside leaves no trace in the transcript.
func (p *player) askAside(req kmsg.Request) kmsg.Response {
	resp, _ := p.broker.Send(0, req)(true)
	return resp
}

func (p *player) note(req kmsg.Request, resp kmsg.Response) {
	request := p.names.fields(req) // First, so that ids get their aliases in an order that is the client's.
	answer := []Field{{"Connection", "closed"}}
	if resp != nil {
		answer = p.names.fields(resp)
	}
	p.transcript = append(p.transcript, Exchange{API: title(req), Request: request, Answer: answer})
}

func title(req kmsg.Request) string {
	return fmt.Sprint(kmsg.NameForKey(req.Key()), " ", req.GetVersion())
}

// waiting stands in a transcript, as if it were an API, for a wait in vain.
const waiting = "Waiting"

// await waits for work that a broker does after it has answered.
func (p *player) await(what string, done func() bool) {
	for pause := time.Millisecond; !done(); pause += pause / 2 {
		if pause > 5*time.Second {
			p.transcript = append(p.transcript, Exchange{API: waiting, Answer: []Field{{"InVain", what}}})
			return
		}
		p.broker.Pause(pause)
	}
}

// Prepare has a new broker make its internal topics, and give out producer id 0, which an answer may also hold for "none".
func Prepare(broker Broker) error {
	p := &player{broker: broker}
	for _, req := range []kmsg.Request{
		&kmsg.FindCoordinatorRequest{Version: 3, CoordinatorKey: "first"},
		&kmsg.FindCoordinatorRequest{Version: 3, CoordinatorKey: "first", CoordinatorType: 1},
		&kmsg.OffsetFetchRequest{Version: 7, Group: "first"},
		&kmsg.InitProducerIDRequest{Version: 2, TransactionalID: new("first"), TransactionTimeoutMillis: longMs},
	} {
		p.await(title(req), func() bool { resp := p.askAside(req); return resp != nil && wire.FirstError(resp) == 0 })
	}
	if len(p.transcript) > 0 {
		return fmt.Errorf("the broker does not serve: %v", p.transcript)
	}
	return nil
}

func (p *player) oneIn(n int) bool { return p.random.IntN(n) == 0 }

// version favours the newest, which most clients speak.
func (p *player) version(oldest, newest int16) int16 {
	if p.oneIn(3) {
		return newest
	}
	return oldest + int16(p.random.IntN(int(newest-oldest)+1))
}

func pick[T any](p *player, choices ...T) T { return choices[p.random.IntN(len(choices))] }

// usually gives one of the odd values one time in twelve.
func usually[T any](p *player, usual T, odd ...T) T {
	if p.oneIn(12) {
		return pick(p, odd...)
	}
	return usual
}

// some makes a list that usually has one item, and may have none or a few. They may repeat.
func some[T any](p *player, item func() T) []T {
	list := []T{}
	for range usually(p, pick(p, 1, 1, 1, 2), 0, 3) {
		list = append(list, item())
	}
	return list
}

// distinct is some without items of the same key.
func distinct[T any, K comparable](list []T, key func(T) K) []T {
	seen := map[K]bool{}
	return slices.DeleteFunc(list, func(item T) bool {
		defer func() { seen[key(item)] = true }()
		return seen[key(item)]
	})
}
