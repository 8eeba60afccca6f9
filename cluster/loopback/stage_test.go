package loopback

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

// stage is a rig for the verbs that act on a user's own clients.
type stage struct{ rig }

// quickFencing is for the tests that wait for a silent broker to be fenced.
var quickFencing = "broker.session.timeout.ms=" + QuickTimeouts()["broker.session.timeout.ms"]

// newStage takes settings as NAME=VALUE. Without quickFencing, a busy machine does not move any leader.
func newStage(t *testing.T, settings ...string) *stage {
	t.Parallel()
	config := map[string]string{"broker.session.timeout.ms": "30000", "replica.lag.time.max.ms": "30000"}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		config[name] = value
	}
	return &stage{newRig(t, quickOptions(config))}
}

func (s *stage) equal(got, want any) {
	s.t.Helper()
	if !reflect.DeepEqual(got, want) {
		s.t.Fatalf("got  %v\nwant %v", got, want)
	}
}

func (s *stage) expectError(err error, words string) {
	s.t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		s.t.Fatalf("got error %v, want one that says %q", err, words)
	}
}

func (s *stage) until(what string, done func() bool) {
	s.t.Helper()
	for tick := time.Tick(5 * time.Millisecond); !done(); {
		select {
		case <-tick:
		case <-s.ctx.Done():
			s.t.Fatalf("waited in vain for %s", what)
		}
	}
}

func verb(name string, who ...string) fault.Fault { return fault.Fault{Verb: name, Who: who} }

func (s *stage) refuses(r fault.Fault, words string) {
	s.t.Helper()
	_ = s.refusal(r, words)
}

func (s *stage) refusal(r fault.Fault, words string) error {
	s.t.Helper()
	_, err := s.Inject(s.ctx, r)
	s.expectError(err, words)
	return err
}

func (s *stage) app(clientID string, options ...kgo.Opt) *kgo.Client {
	return s.client(append(options, kgo.ClientID(clientID), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
}

func (s *stage) createOrders(partitions int32) {
	s.t.Helper()
	s.must(s.CreateTopic(s.ctx, admin.Topic{Name: "orders", Partitions: partitions, Replication: 3}))
}

func (s *stage) send(client *kgo.Client, partition int32, values ...string) {
	s.t.Helper()
	for _, value := range values {
		s.must(client.ProduceSync(s.ctx, &kgo.Record{Topic: "orders", Partition: partition, Value: []byte(value)}).FirstErr())
	}
}

// shown is the topic as PARTITION@OFFSET=VALUE for each record.
func (s *stage) shown(committedOnly bool) string {
	s.t.Helper()
	records, err := s.Read(s.ctx, "orders", committedOnly)
	s.must(err)
	var shown []string
	for _, r := range records {
		shown = append(shown, fmt.Sprintf("%d@%d=%s", r.Partition, r.Offset, r.Value))
	}
	return strings.Join(shown, " ")
}

func (s *stage) firstOfOrders() Partition {
	p, _ := s.Partition("orders", 0)
	return p
}

func brokerName(id int32) string { return fmt.Sprint("broker-", id) }
