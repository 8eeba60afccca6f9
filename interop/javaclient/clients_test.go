//go:build javaclient

package javaclient

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/interop/harness"
	"github.com/brokerlab/brokerlab/live"
	"github.com/brokerlab/brokerlab/workloads"
)

// rate is how many records a producer sends in a second.
const rate = 100

// The kinds of sight, named as the verifiable tools name them.
const (
	acknowledged = "producer_send_success"
	givenUp      = "producer_send_error"
	consumed     = "record_data"
)

// sight is something that a client's application saw, as the verifiable tools print it.
type sight struct {
	Kind      string `json:"name"`
	UnixMilli int64  `json:"timestamp"`
	Value     string `json:"value"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
}

// client is a running producer or member of a group.
type client struct {
	started time.Time
	sights  func() []sight
	kill    func()
	// stop, for a producer, returns once each record has its result.
	stop func()
}

func (c client) saw(kind string) []sight {
	return slices.DeleteFunc(c.sights(), func(s sight) bool { return s.Kind != kind })
}

// keepsPace says whether a producer has results for all but the last fifth of a second of its schedule.
func (c client) keepsPace() bool {
	return float64(len(c.saw(acknowledged))+len(c.saw(givenUp))) >= (time.Since(c.started).Seconds()-0.2)*rate
}

// implementation starts the clients of one side of the comparison.
type implementation struct {
	name    string
	produce func(t *testing.T, k *kafka, topic string, config map[string]string) client
	consume func(t *testing.T, k *kafka, topic, group string, config map[string]string) client
}

var sides = [2]implementation{{"java", javaProducer, javaMember}, {"lab", labProducer, labMember}}

func javaProducer(t *testing.T, k *kafka, topic string, config map[string]string) client {
	// The tool turns retries off, which is not the producer's default.
	file := propertiesFile(t, map[string]string{"retries": fmt.Sprint(math.MaxInt32)}, config)
	return startTool(t, k, "VerifiableProducer", "--topic", topic, "--throughput", fmt.Sprint(rate), "--command-config", file)
}

func javaMember(t *testing.T, k *kafka, topic, group string, config map[string]string) client {
	args := []string{
		"--topic", topic, "--group-id", group, "--verbose", "--enable-autocommit",
		"--group-protocol", config["group.protocol"], "--command-config", propertiesFile(t, config),
	}
	if timeout, given := config["session.timeout.ms"]; given {
		args = append(args, "--session-timeout", timeout)
	}
	return startTool(t, k, "VerifiableConsumer", args...)
}

func startTool(t *testing.T, k *kafka, class string, args ...string) client {
	process := servetest.Start(t, harness.Java("org.apache.kafka.tools."+class)(append(args, "--bootstrap-server", k.bootstrap())...))
	process.Await("startup_complete")
	var sights []sight
	lines := 0
	return client{
		started: time.Now(),
		sights: func() []sight {
			for _, line := range process.LinesAfter(lines) {
				lines++
				// The other lines are the tool's log.
				if s := (sight{}); json.Unmarshal([]byte(line), &s) == nil {
					sights = append(sights, s)
				}
			}
			return slices.Clone(sights)
		},
		kill: process.Kill,
		stop: func() {
			process.Signal(syscall.SIGTERM)
			process.Wait()
		},
	}
}

// labNode is a machine in this process for the lab's client, and what that has seen.
type labNode struct {
	*live.Machine
	mu   sync.Mutex
	seen []sight
	// values has the value of each send. With a Size of 0 that is the record's id.
	values map[int64]string
}

func startLab(t *testing.T, k *kafka, name string, boot func(workloads.Env) error) *labNode {
	n := &labNode{Machine: live.NewMachine(name, live.Options{}), values: map[int64]string{}}
	t.Cleanup(n.Close)
	booted := make(chan error, 1)
	n.Start(host.Process{
		Boot: func(h host.Host) {
			booted <- boot(workloads.Env{Host: h, Name: name, Bootstrap: k.addrs, Record: n.record})
		},
		Exited: func(err error) { t.Errorf("%s ended: %v", name, err) },
	})
	servetest.Must(t, <-booted)
	return n
}

func (n *labNode) record(e history.Entry) {
	n.mu.Lock()
	defer n.mu.Unlock()
	see := func(kind, value string, offset int64) {
		n.seen = append(n.seen, sight{kind, time.Now().UnixMilli(), value, e.Partition, offset})
	}
	switch {
	case e.Type == history.Process:
		for _, r := range e.Records {
			see(consumed, r.ID, r.Offset)
		}
	case e.Op != history.OpSend:
	case e.Type == history.Invoke:
		n.values[e.ID] = e.Records[0].ID
	case e.Type == history.OK:
		see(acknowledged, n.values[e.ID], e.Offset)
	default:
		see(givenUp, n.values[e.ID], -1)
	}
}

func (n *labNode) sights() []sight {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.seen)
}

// inTurn begins something in a turn of the node, and waits for its end.
func (n *labNode) inTurn(t *testing.T, begin func(done func())) {
	ended := make(chan struct{})
	n.Post(func() { begin(func() { close(ended) }) })
	select {
	case <-ended:
	case <-servetest.Context(t).Done():
		t.Fatal("the lab's client did not finish")
	}
}

func labProducer(t *testing.T, k *kafka, topic string, config map[string]string) client {
	return startLabProducer(t, k, workloads.ProducerSpec{Destinations: []workloads.Destination{{Topic: topic}}, Rate: rate, Config: config})
}

func startLabProducer(t *testing.T, k *kafka, spec workloads.ProducerSpec) client {
	var producer *workloads.Producer
	n := startLab(t, k, "producer", func(env workloads.Env) (err error) {
		producer, err = workloads.StartProducer(env, spec)
		return err
	})
	return client{started: time.Now(), sights: n.sights, kill: n.Kill, stop: func() { n.inTurn(t, producer.Stop) }}
}

func labMember(t *testing.T, k *kafka, topic, group string, config map[string]string) client {
	n := startLab(t, k, "member", func(env workloads.Env) error {
		_, err := workloads.StartConsumer(env, workloads.ConsumerSpec{Topics: []string{topic}, Group: group, Config: config})
		return err
	})
	return client{sights: n.sights, kill: n.Kill}
}

// createTopic returns once each partition has a leader.
func (k *kafka) createTopic(t *testing.T, name string, replicas ...[]int32) {
	topic := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: -1, ReplicationFactor: -1}
	for partition, ids := range replicas {
		topic.ReplicaAssignment = append(topic.ReplicaAssignment, kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(partition), Replicas: ids})
	}
	req := kmsg.NewPtrCreateTopicsRequest()
	req.Topics = append(req.Topics, topic)
	resp, err := req.RequestWith(servetest.Context(t), servetest.Client(t, k.addrs))
	servetest.Must(t, err)
	servetest.Must(t, kerr.ErrorForCode(resp.Topics[0].ErrorCode))
}

// figures are one measure of both sides.
type figures [len(sides)]float64

// agree logs the figures, and fails the test if they are further apart than slack.
func (f figures) agree(t *testing.T, what string, slack float64) {
	t.Helper()
	t.Logf("%-28s %s %8.6g   %s %8.6g", what, sides[0].name, f[0], sides[1].name, f[1])
	if math.Abs(f[0]-f[1]) > slack {
		t.Errorf("%s: the two differ by more than %g", what, slack)
	}
}

// happened fails the test unless both figures are above 0, for agreement that nothing happened shows nothing.
func (f figures) happened(t *testing.T, what string) {
	t.Helper()
	if min(f[0], f[1]) <= 0 {
		t.Errorf("%s: want some on both sides, got %v", what, f)
	}
}
