package differential

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/cluster/launch"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/live"
	"github.com/brokerlab/brokerlab/net/wire"
)

// prefix has one length for all, since names are in the bytes of subscriptions and count towards limits.
func prefix(n int64) string { return fmt.Sprintf("s%07d-", n) }

func clientID(connection int) string { return fmt.Sprint("client", connection) }

// simulated is a brokerlab of its own for one sequence.
type simulated struct {
	*rig.Cluster
	clients map[int]*wire.Client
}

// playOurs takes the seed of the broker's own choices.
func playOurs(t *testing.T, s Sequence, seed uint64) Transcript {
	b := simulated{rig.StartSeeded(t, seed, 1, Settings...), map[int]*wire.Client{}}
	defer b.World.Close()
	if err := Prepare(b); err != nil {
		t.Fatal(err)
	}
	return s.Play(b, prefix(0))
}

func (b simulated) Send(connection int, req kmsg.Request) Reply {
	if b.clients[connection] == nil {
		b.clients[connection] = wire.NewClient(b.Client, rig.Name(1)+":9092", clientID(connection))
	}
	sent := rig.SendOn[kmsg.Response](b.Cluster, b.clients[connection], req)
	return func(wait bool) (kmsg.Response, bool) {
		if wait {
			b.Await("the answer comes", func() bool { return sent.Came })
		}
		return sent.Response, sent.Came
	}
}

func (b simulated) Pause(d time.Duration) { b.World.RunFor(d) }
func (b simulated) AwaitMetadata()        { b.World.RunFor(50 * time.Millisecond) }

// kafka is one Apache Kafka, which all sequences share.
type kafka struct {
	t       *testing.T
	addr    string
	machine *live.Machine
	host    host.Host
	played  atomic.Int64

	// marks counts the changes that AwaitMetadata has made and seen. Only one caller makes one at a time, on marker.
	marking sync.Mutex
	marks   atomic.Int64
	marker  *kafkaClient
}

// kafkaSettings change no answer. They keep requests in order, and Kafka quick.
var kafkaSettings = []string{
	"num.network.threads=1", "num.io.threads=1", "group.coordinator.threads=1", "group.coordinator.append.linger.ms=0",
	"controller.quorum.append.linger.ms=0", "log.initial.task.delay.ms=0",
}

func startKafka(t *testing.T, home string) *kafka {
	program, err := launch.LightKafka(home)
	if err != nil {
		t.Fatal(err)
	}
	nodes, err := launch.StartCluster(t.Context(), launch.ClusterSpec{Program: program, Nodes: 1, Dir: t.TempDir(), Config: rig.Pairs(append(kafkaSettings, Settings...))})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(nodes.Close)
	k := &kafka{t: t, addr: nodes.Bootstrap()[0], machine: live.NewMachine("client", live.Options{})}
	t.Cleanup(k.machine.Close)
	k.machine.Start(host.Process{Boot: func(h host.Host) { k.host = h }})
	k.marker = &kafkaClient{k, map[int]*wire.Client{}}
	if err := Prepare(k.marker); err != nil {
		t.Fatal(err)
	}
	return k
}

func (k *kafka) play(s Sequence) Transcript {
	c := &kafkaClient{k, map[int]*wire.Client{}}
	defer k.machine.Post(func() {
		for _, client := range c.clients {
			client.Close()
		}
	})
	return s.Play(c, prefix(k.played.Add(1)))
}

// AwaitMetadata changes a quota that nobody uses, and waits until the broker shows it. A broker shows new metadata before it
// acts on it, but acts on it before it shows the next. So it takes two such marks, after one that may have been under way.
func (k *kafka) AwaitMetadata() {
	for enough := k.marks.Load() + 3; k.marks.Load() < enough; {
		k.marking.Lock()
		if k.marks.Load() < enough {
			k.mark(float64(k.marks.Load() + 1))
			k.marks.Add(1)
		}
		k.marking.Unlock()
	}
}

func (k *kafka) mark(value float64) {
	p := &player{broker: k.marker}
	p.askAside(&kmsg.AlterClientQuotasRequest{Entries: []kmsg.AlterClientQuotasRequestEntry{{
		Entity: []kmsg.AlterClientQuotasRequestEntryEntity{{Type: "client-id", Name: new("nobody")}},
		Ops:    []kmsg.AlterClientQuotasRequestEntryOp{{Key: "consumer_byte_rate", Value: value}},
	}}})
	p.await("the mark", func() bool {
		resp, ok := p.askAside(&kmsg.DescribeClientQuotasRequest{}).(*kmsg.DescribeClientQuotasResponse)
		return ok && len(resp.Entries) > 0 && resp.Entries[0].Values[0].Value == value
	})
}

type kafkaClient struct {
	*kafka
	clients map[int]*wire.Client
}

func (c *kafkaClient) Send(connection int, req kmsg.Request) Reply {
	var resp kmsg.Response
	came := make(chan struct{})
	c.machine.Post(func() {
		if c.clients[connection] == nil {
			c.clients[connection] = wire.NewClient(c.host, c.addr, clientID(connection))
		}
		c.clients[connection].Do(req, rig.Patience/2, func(answer kmsg.Response, err error) {
			if errors.Is(err, wire.ErrTimeout) {
				c.t.Errorf("Kafka does not answer %s: %+v", title(req), req)
			}
			resp = answer
			close(came)
		})
	})
	return func(wait bool) (kmsg.Response, bool) {
		if wait {
			<-came
		}
		select {
		case <-came:
			return resp, true
		default:
			return nil, false
		}
	}
}

func (*kafkaClient) Pause(d time.Duration) { time.Sleep(d) }
