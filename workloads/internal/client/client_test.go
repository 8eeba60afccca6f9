package client_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/net/wire"
	"github.com/brokerlab/brokerlab/sim"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

// dialLog is a host that notes when it dials.
type dialLog struct {
	host.Host
	times []time.Duration
}

func (d *dialLog) Dial(addr string, r host.DialReceiver) host.Conn {
	d.times = append(d.times, d.Now())
	return d.Host.Dial(addr, r)
}

// bench is a client whose bootstrap address is the machine "seed".
type bench struct {
	*sim.World
	dials  dialLog
	client *client.Client
	topic  *client.Topic
}

func newBench(t *testing.T, given map[string]string) *bench {
	b := &bench{World: sim.NewWorld(sim.Options{Seed: 1})}
	t.Cleanup(b.Close)
	config, err := client.ParseConfig(settings.Consumer.Values(given))
	if err != nil {
		t.Fatal(err)
	}
	config.Bootstrap = []string{"seed:9092"}
	b.Machine("seed").Start(host.Process{Boot: func(host.Host) {}})
	b.Machine("client").Start(host.Process{Boot: func(h host.Host) {
		b.dials.Host = h
		b.client = client.New(&b.dials, config, func() {})
		b.topic = b.client.Topic("orders")
	}})
	return b
}

// view is what a mock broker says: the one broker there is, which leads orders/0 in an epoch.
type view struct {
	broker     string
	id, epoch  int32
	lastAsked  int16
	timesAsked int
}

// serve runs a mock that answers Metadata up to version 9, and nothing else.
func (b *bench) serve(t *testing.T, machine string, v *view) {
	b.Machine(machine).Kill()
	b.Machine(machine).Start(host.Process{Boot: func(h host.Host) {
		route := wire.Handle(0, 9, func(call *wire.Call, req *kmsg.MetadataRequest) {
			v.lastAsked = req.Version
			v.timesAsked++
			call.Reply(&kmsg.MetadataResponse{
				Version: req.Version,
				Brokers: []kmsg.MetadataResponseBroker{{NodeID: v.id, Host: v.broker, Port: 9092}},
				Topics: []kmsg.MetadataResponseTopic{{Topic: new("orders"), Partitions: []kmsg.MetadataResponseTopicPartition{
					{Leader: v.id, LeaderEpoch: v.epoch},
				}}},
			})
		})
		if _, err := wire.Serve(h, ":9092", wire.Service{Routes: []wire.Route{route}}); err != nil {
			t.Error(err)
		}
	}})
}

func (b *bench) turn(fn func()) {
	b.Machine("client").Post(func() {
		fn()
		b.client.Step()
	})
	b.RunFor(time.Minute)
}

func (b *bench) wantDialGaps(t *testing.T, wants ...time.Duration) {
	t.Helper()
	for i, want := range wants {
		gap := b.dials.times[i+1] - b.dials.times[i]
		if gap < want*8/10 || gap > want*12/10+2*time.Millisecond {
			t.Fatalf("dial %d came %v after the last, want about %v: %v", i+1, gap, want, b.dials.times)
		}
	}
}

func TestRefusedConnectionsBackOffUpToTheLimit(t *testing.T) {
	b := newBench(t, map[string]string{"retry.backoff.ms": "0", "retry.backoff.max.ms": "0"})
	b.RunFor(10 * time.Second)
	const ms = time.Millisecond
	b.wantDialGaps(t, 50*ms, 100*ms, 200*ms, 400*ms, 800*ms, 1000*ms, 1000*ms)
}

func TestSilentConnectionsTimeOutEverLater(t *testing.T) {
	b := newBench(t, map[string]string{"retry.backoff.max.ms": "0", "reconnect.backoff.ms": "0"})
	b.Network().Cut("client", "seed")
	b.RunFor(2 * time.Minute)
	b.wantDialGaps(t, 10*time.Second, 20*time.Second, 30*time.Second, 30*time.Second)
}

func TestVersionsAreNegotiated(t *testing.T) {
	b, v := newBench(t, nil), &view{broker: "seed", id: 1}
	b.serve(t, "seed", v)
	b.RunFor(time.Second)
	if v.lastAsked != 9 {
		t.Errorf("asked for metadata in version %d", v.lastAsked)
	}
	var got error
	p := b.topic.Partitions[0]
	b.turn(func() { p.Leader.Ready() })
	b.turn(func() {
		client.ListOffsets(p.Leader, b.topic.Partitions, client.Latest, 0, func(_ int, _ int64, err error) { got = err })
	})
	if !errors.Is(got, kerr.UnsupportedVersion) {
		t.Errorf("an API that the broker lacks gave %v", got)
	}
}

func TestMetadataAgesAndOlderEpochsAreIgnored(t *testing.T) {
	b, v := newBench(t, map[string]string{"metadata.max.age.ms": "4000"}), &view{broker: "seed", id: 1, epoch: 5}
	b.serve(t, "seed", v)
	b.RunFor(time.Second)
	p := b.topic.Partitions[0]
	var epochs []int32
	for _, v.epoch = range []int32{4, 6} {
		b.RunFor(4 * time.Second)
		epochs = append(epochs, p.Epoch)
	}
	if !slices.Equal(epochs, []int32{5, 6}) || v.timesAsked != 3 {
		t.Errorf("took epochs %v from %d answers", epochs, v.timesAsked)
	}

	b.Machine("client").Post(func() {
		b.client.LearnBroker(2, "other", 9092)
		b.client.LearnLeader(p, 2, 7)
		b.client.LearnLeader(p, 1, 7)
	})
	b.RunFor(time.Millisecond)
	if p.Leader.ID != 2 || p.Epoch != 7 {
		t.Errorf("after a hint and a stale one, the leader is %d in epoch %d", p.Leader.ID, p.Epoch)
	}
}

func TestAClientThatLosesEveryBrokerBootstrapsAgain(t *testing.T) {
	for strategy, want := range map[string]int32{"rebootstrap": 2, "none": 1} {
		b, v := newBench(t, map[string]string{"metadata.recovery.strategy": strategy}), &view{broker: "gone", id: 1}
		b.Machine("gone").Start(host.Process{Boot: func(host.Host) {}})
		b.serve(t, "seed", v)
		b.RunFor(time.Second)
		*v = view{broker: "seed", id: 2, epoch: 1}
		b.turn(b.client.RequestMetadata)
		if got := b.topic.Partitions[0].Leader.ID; got != want {
			t.Errorf("%s: the leader is %d, want %d", strategy, got, want)
		}
	}
}

func TestAClientThatGetsNoMetadataForTooLongBootstrapsAgain(t *testing.T) {
	b := newBench(t, map[string]string{"metadata.recovery.rebootstrap.trigger.ms": "5000"})
	v := &view{broker: "silent", id: 1}
	b.Network().Cut("client", "silent")
	b.Machine("silent").Start(host.Process{Boot: func(host.Host) {}})
	b.serve(t, "seed", v)
	b.RunFor(time.Second)
	*v = view{broker: "seed", id: 2, epoch: 1}
	b.Machine("client").Post(func() {
		b.client.RequestMetadata()
		b.client.Step()
	})
	var leaders []int32
	for range 2 {
		b.RunFor(3 * time.Second)
		leaders = append(leaders, b.topic.Partitions[0].Leader.ID)
	}
	if !slices.Equal(leaders, []int32{1, 2}) {
		t.Errorf("before and after the trigger, the leader was %v", leaders)
	}
}
