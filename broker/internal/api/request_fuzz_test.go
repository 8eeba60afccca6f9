package api_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/batch"
)

// FuzzRequest sends any frame to a broker that has a topic, a group and a transactional id. No node may halt, and the
// next client must be served. A frame may rightly delete the topic or change its settings, so that client asks
// only for metadata.
func FuzzRequest(f *testing.F) {
	for key := range int16(kmsg.MaxKey + 1) {
		req := kmsg.RequestForKey(key)
		if req == nil {
			continue
		}
		inLab.fillPlausibly(reflect.ValueOf(req).Elem(), "")
		// The newest version may be past what is served.
		for _, version := range []int16{req.MaxVersion() / 2, max(req.MaxVersion()-2, req.MaxVersion()/2+1)} {
			req.SetVersion(min(version, req.MaxVersion()))
			f.Add(new(kmsg.RequestFormatter).AppendRequest(nil, req, 1)[4:])
		}
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		l := labWithATopicAndAGroup(t)
		l.World.Machine("client").Post(func() {
			l.Client.Dial(rig.Name(1)+":9092", deafReceiver{}).Send(host.Part{Bytes: append([]byte{}, frame...)})
		})
		l.World.RunFor(time.Second)
		rig.RequireEqual(t, len(rig.Ask[*kmsg.MetadataResponse](l, 1, &kmsg.MetadataRequest{Version: 9}).Brokers), 1)
		for _, e := range l.Events {
			if broken, ok := e.(event.InvariantBroken); ok {
				t.Fatal(broken)
			}
		}
	})
}

const fuzzedGroup, transactionalID = "g", "payments"

func labWithATopicAndAGroup(t *testing.T) *rig.Cluster {
	l := rig.Start(t, 1, "offsets.topic.replication.factor=1", "offsets.topic.num.partitions=1", "group.initial.rebalance.delay.ms=0",
		"transaction.state.log.replication.factor=1", "transaction.state.log.num.partitions=1", "transaction.state.log.min.isr=1")
	l.CreateTopic([][]int32{{1}})
	l.Produce(1, -1, nil, "a", "b")
	rig.Ask[*kmsg.FindCoordinatorResponse](l, 1, &kmsg.FindCoordinatorRequest{CoordinatorKey: fuzzedGroup})
	rig.Ask[*kmsg.FindCoordinatorResponse](l, 1, &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorType: 1, CoordinatorKey: transactionalID})
	l.World.RunFor(time.Second)
	rig.RequireCode(t, rig.Ask[*kmsg.InitProducerIDResponse](l, 1, &kmsg.InitProducerIDRequest{
		Version: 5, TransactionalID: new(transactionalID), TransactionTimeoutMillis: 30_000, ProducerID: -1, ProducerEpoch: -1,
	}).ErrorCode, nil)
	joined := rig.Ask[*kmsg.JoinGroupResponse](l, 1, &kmsg.JoinGroupRequest{
		Version: 3, Group: fuzzedGroup, SessionTimeoutMillis: 10_000, RebalanceTimeoutMillis: 10_000,
		ProtocolType: "consumer", Protocols: []kmsg.JoinGroupRequestProtocol{{Name: rig.Topic}},
	})
	rig.RequireCode(t, joined.ErrorCode, nil)
	return l
}

// names is what a request is to be about.
type names struct{ topic, group, transactionalID string }

var inLab = names{rig.Topic, fuzzedGroup, transactionalID}

// fillPlausibly gives every array one element, and names what exists, so that requests get past the first checks.
func (n names) fillPlausibly(v reflect.Value, field string) {
	if d, ok := reflect.TypeAssert[interface{ Default() }](v.Addr()); ok {
		d.Default()
	}
	switch kind := v.Kind(); {
	case field == "UnknownTags", field == "TransactionID":
	case field == "Records":
		var builder batch.Builder
		builder.Append(batch.NoTimestamp, nil, []byte("c"), nil)
		v.SetBytes(builder.Build(batch.NoProducer))
	case kind == reflect.Struct:
		for i := range v.NumField() {
			n.fillPlausibly(v.Field(i), v.Type().Field(i).Name)
		}
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		n.fillPlausibly(v.Index(0), field)
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		n.fillPlausibly(v.Elem(), field)
	case kind == reflect.String && (field == "Group" || field == "Groups"):
		v.SetString(n.group)
	case kind == reflect.String && (field == "TransactionalID" || field == "TransactionalIDs"):
		v.SetString(n.transactionalID)
	case kind == reflect.String:
		v.SetString(n.topic)
	case field == "Acks", field == "Replicas", field == "NumPartitions", field == "ReplicationFactor":
		if v.CanInt() {
			v.SetInt(1)
		}
	case strings.HasPrefix(v.Type().Name(), "ACL"):
		v.SetInt(3) // a group, literal, read and allow
	case field == "ResourceType":
		v.SetInt(int64(kmsg.ConfigResourceTypeTopic))
	case field == "SessionTimeoutMillis", field == "TransactionTimeoutMillis":
		v.SetInt(10_000)
	}
}

// deafReceiver ignores all that happens to its connection.
type deafReceiver struct{}

func (deafReceiver) Opened()               {}
func (deafReceiver) Prepare([]byte) func() { return func() {} }
func (deafReceiver) Closed(error)          {}
