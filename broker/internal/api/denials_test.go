package api_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/quorum"
	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/cluster/launch"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/live"
	"github.com/brokerlab/brokerlab/net/security"
	"github.com/brokerlab/brokerlab/net/tcp"
	"github.com/brokerlab/brokerlab/net/wire"
)

var kafkaHome = flag.String("kafka-home", "", "record "+denialsFile+" anew, from the Apache Kafka in this folder")

// denialsFile has a line for each run of versions that Apache Kafka answered alike: API, versions, case, answer.
const denialsFile = "testdata/denials.tsv"

// A topic, a group and a transactional id have each of these names. The user "some" may do anything to the first, and
// describe the second. The user "nobody" has no ACL.
const owned, described, hidden = "owned", "described", "hidden"

// denialCases are played for every version of every API. Blank leaves each list of the request out, which often means "all".
var denialCases = []struct {
	name, user string
	names
	blank bool
}{
	{"no ACL", "nobody", names{hidden, hidden, hidden}, false},
	{"no ACL, no such thing", "nobody", names{"none", "none", "none"}, false},
	{"only describe", "some", names{described, described, described}, false},
	{"only describe, no such topic", "some", names{described + "-not", owned, owned}, false},
	{"all but the topic", "some", names{hidden, owned, owned}, false},
	{"all but the group", "some", names{hidden, hidden, owned}, false},
	{"listing", "some", names{hidden, owned, owned}, true},
}

var denialSettings = append(rig.Secure("some", "nobody"), "offsets.topic.replication.factor=1", "offsets.topic.num.partitions=1",
	"transaction.state.log.replication.factor=1", "transaction.state.log.num.partitions=1", "transaction.state.log.min.isr=1")

// asker sends a request to one broker, or its controller. With no user it does not log in. The answer is nil if the
// connection ends instead.
type asker func(user string, listener wire.ListenerType, req kmsg.Request) kmsg.Response

// insist repeats an administrator's request until it succeeds. Each try takes a connection and a login, which paces them.
func (ask asker) insist(t *testing.T, req kmsg.Request, holds func(kmsg.Response) bool) kmsg.Response {
	t.Helper()
	var resp kmsg.Response
	for range 100_000 {
		if resp = ask(rig.Admin, wire.Broker, req); resp != nil && wire.FirstError(resp) == 0 && (holds == nil || holds(resp)) {
			return resp
		}
	}
	t.Fatalf("%T is still answered with %+v", req, resp)
	return nil
}

func plausible(key kmsg.Key, version int16, about names) kmsg.Request {
	req := kmsg.RequestForKey(int16(key))
	about.fillPlausibly(reflect.ValueOf(req).Elem(), "")
	req.SetVersion(version)
	return req
}

// prepare makes what the cases name, and returns the topics' ids.
func (ask asker) prepare(t *testing.T) map[string][16]byte {
	ids, acls := map[string][16]byte{"none": {1}, described + "-not": {2}}, &kmsg.CreateACLsRequest{Version: 3}
	for _, name := range []string{owned, described, hidden} {
		created := ask.insist(t, &kmsg.CreateTopicsRequest{Version: 7, TimeoutMillis: 30_000, Topics: []kmsg.CreateTopicsRequestTopic{
			{Topic: name, NumPartitions: 1, ReplicationFactor: 1},
		}}, nil)
		ids[name] = created.(*kmsg.CreateTopicsResponse).Topics[0].TopicID
		ask.insist(t, plausible(kmsg.Produce, 9, names{topic: name}), nil)
	}
	for _, name := range []string{owned, described, hidden} {
		for kind := range int8(2) {
			ask.insist(t, &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorType: kind, CoordinatorKey: name}, nil)
		}
		producer := ask.insist(t, &kmsg.InitProducerIDRequest{
			Version: 4, TransactionalID: &name, TransactionTimeoutMillis: 600_000, ProducerID: -1, ProducerEpoch: -1,
		}, nil).(*kmsg.InitProducerIDResponse)
		for _, topic := range []string{described, hidden} {
			commit := plausible(kmsg.OffsetCommit, 4, names{topic: topic, group: name}).(*kmsg.OffsetCommitRequest)
			commit.MemberID = ""
			ask.insist(t, commit, nil)
			add := plausible(kmsg.AddPartitionsToTxn, 3, names{topic: topic, transactionalID: name}).(*kmsg.AddPartitionsToTxnRequest)
			add.ProducerID, add.ProducerEpoch = producer.ProducerID, producer.ProducerEpoch
			if name == described {
				ask.insist(t, add, nil)
			}
		}
	}
	for _, kind := range []kmsg.ACLResourceType{kmsg.ACLResourceTypeTopic, kmsg.ACLResourceTypeGroup, kmsg.ACLResourceTypeTransactionalId} {
		for name, operation := range map[string]kmsg.ACLOperation{owned: kmsg.ACLOperationAll, described: kmsg.ACLOperationDescribe} {
			acls.Creations = append(acls.Creations, kmsg.CreateACLsRequestCreation{
				ResourceType: kind, ResourceName: name, ResourcePatternType: kmsg.ACLResourcePatternTypePrefixed,
				Principal: "User:some", Host: "*", Operation: operation, PermissionType: kmsg.ACLPermissionTypeAllow,
			})
		}
	}
	ask.insist(t, acls, nil)
	ask.insist(t, &kmsg.DescribeACLsRequest{Version: 3, ResourceType: 1, ResourcePatternType: 1, Operation: 1, PermissionType: 1},
		func(resp kmsg.Response) bool {
			return len(resp.(*kmsg.DescribeACLsResponse).Resources) == len(acls.Creations)
		})
	return ids
}

// tailor makes a plausible request one that Kafka reads as far as its ACLs, and no further than it is denied.
func tailor(req kmsg.Request, about names, id [16]byte, blank bool) {
	for field, value := range reflect.ValueOf(req).Elem().Fields() {
		switch {
		case blank && value.Kind() == reflect.Slice && field.Name != "Groups" || strings.HasSuffix(field.Name, "Filters") && field.Name != "Filters",
			strings.HasSuffix(field.Name, "Filter") && value.Kind() == reflect.Slice, value.Kind() == reflect.Pointer && field.Name != "TransactionalID":
			value.SetZero()
		case strings.HasPrefix(field.Name, "Include"), field.Name == "AllowAutoTopicCreation":
			value.SetBool(true)
		}
	}
	switch req := req.(type) {
	case *kmsg.ProduceRequest, *kmsg.OffsetCommitRequest, *kmsg.TxnOffsetCommitRequest:
		for _, topic := range reflect.ValueOf(req).Elem().FieldByName("Topics").Seq2() {
			topic.FieldByName("TopicID").Set(reflect.ValueOf(id))
		}
	case *kmsg.FetchRequest:
		req.ReplicaID, req.SessionEpoch, req.ForgottenTopics = -1, -1, nil
		for i := range req.Topics {
			req.Topics[i].TopicID = id
		}
	case *kmsg.MetadataRequest:
		if req.Version == 12 && !blank {
			req.Topics[0] = kmsg.MetadataRequestTopic{TopicID: id}
		}
	case *kmsg.DeleteTopicsRequest:
		if about.group != owned && about.topic != "none" && !blank {
			req.Topics[0] = kmsg.DeleteTopicsRequestTopic{TopicID: id}
		}
	case *kmsg.FindCoordinatorRequest:
		req.CoordinatorType, req.CoordinatorKey = int8(req.Version%2), about.topic
	case *kmsg.OffsetFetchRequest:
		if req.Groups[0].MemberID, req.Groups[0].Topics[0].TopicID = nil, id; blank {
			req.Groups[0].Topics = nil
			req.Version = max(req.Version, 2)
		}
	case *kmsg.InitProducerIDRequest:
		if req.TransactionalID = new(about.topic); req.Version%2 == 0 && about.group == about.topic && about.topic != described {
			req.TransactionalID = nil
		}
	case *kmsg.DescribeConfigsRequest:
		req.Resources = append(req.Resources, kmsg.DescribeConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: "1"},
			kmsg.DescribeConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: hidden})
	case *kmsg.SyncGroupRequest:
		req.ProtocolType, req.Protocol = new("consumer"), new("range")
	case *kmsg.BrokerHeartbeatRequest:
		*req = kmsg.BrokerHeartbeatRequest{Version: req.Version, BrokerID: 1}
	case *kmsg.DescribeUserSCRAMCredentialsRequest:
		req.Users = append(req.Users, kmsg.DescribeUserSCRAMCredentialsRequestUser{Name: "some"}) // Kafka hangs up on a denied null.
	case *kmsg.DescribeQuorumRequest:
		for i := range req.Topics {
			req.Topics[i].Topic = quorum.Topic
		}
	case *kmsg.ConsumerGroupHeartbeatRequest:
		req.SubscribedTopicNames = []string{hidden}
	}
}

// isOnlyAllowed picks the cases in which nothing is denied or hidden. What they answer is not this test's subject.
func isOnlyAllowed(key kmsg.Key, about names, blank bool) bool {
	switch key {
	case kmsg.JoinGroup, kmsg.SyncGroup, kmsg.Heartbeat, kmsg.LeaveGroup, kmsg.DeleteGroups, kmsg.AddOffsetsToTxn:
		return about.group == owned
	case kmsg.EndTxn:
		return about.transactionalID == owned
	case kmsg.Metadata, kmsg.OffsetFetch, kmsg.ListGroups, kmsg.ListTransactions, kmsg.DescribeTopicPartitions, kmsg.DescribeLogDirs,
		kmsg.ElectLeaders, kmsg.ListPartitionReassignments, kmsg.DescribeUserSCRAMCredentials, kmsg.DescribeClientQuotas, kmsg.ListConfigResources:
		return false
	}
	return blank
}

// eachDenial plays every case, and names each by its API, version and case.
func (ask asker) eachDenial(t *testing.T, take func(api string, version int16, name, answer string)) {
	ids := ask.prepare(t)
	for _, route := range table() {
		listener, key := wire.Broker, kmsg.Key(route.Key)
		if route.Listeners == wire.Controller {
			listener = wire.Controller
		}
		// The private APIs and the controller's DescribeCluster are not Kafka's.
		if route.Key >= wire.FirstPrivateKey || key == kmsg.DescribeCluster && listener == wire.Controller {
			continue
		}
		for _, c := range denialCases {
			for version := route.MinVersion; version <= route.MaxVersion && !isOnlyAllowed(key, c.names, c.blank); version++ {
				req := plausible(key, version, c.names)
				tailor(req, c.names, ids[c.topic], c.blank)
				take(key.Name(), version, c.name, show(ask(c.user, listener, req)))
			}
		}
	}
}

// Kafka describes the whole request in some messages, and the address that it came from.
var aboutRequest = regexp.MustCompile(`(?s)^Request .* (needs \w+ permission|is not authorized)\.$`)

// show leaves out zeros, and the order of lists. It says of ids, addresses and times only whether they are there.
func show(resp kmsg.Response) string {
	if resp == nil {
		return "closed"
	}
	var part func(reflect.Value, string) string
	part = func(v reflect.Value, name string) string {
		var items []string
		switch {
		case v.IsZero() || name == "Version" || name == "UnknownTags":
			return ""
		case v.Kind() == reflect.Pointer:
			return cmp.Or(part(v.Elem(), name), "empty")
		case slices.Contains([]string{"TopicID", "ClusterID", "Host", "Port", "StartTimestamp"}, name) && (!v.CanInt() || v.Int() >= 0):
			return "set"
		case v.Kind() == reflect.Struct:
			for field, value := range v.Fields() {
				if text := part(value, field.Name); text != "" {
					items = append(items, field.Name+":"+text)
				}
			}
			return "{" + strings.Join(items, " ") + "}"
		case v.Kind() == reflect.Slice:
			for i := range v.Len() {
				items = append(items, cmp.Or(part(v.Index(i), name), "0"))
			}
			slices.Sort(items)
			return "[" + strings.Join(items, " ") + "]"
		case v.Kind() == reflect.String:
			return fmt.Sprintf("%q", aboutRequest.ReplaceAllString(v.String(), "Request $1."))
		}
		return fmt.Sprint(v)
	}
	return part(reflect.ValueOf(resp), "")
}

func rigAsker(l *rig.Cluster) asker {
	return func(user string, listener wire.ListenerType, req kmsg.Request) kmsg.Response {
		addr := map[wire.ListenerType]string{wire.Broker: rig.Name(1) + ":9092", wire.Controller: rig.Name(rig.ControllerID) + ":9093"}[listener]
		from := l
		if user != "" {
			from = l.As(user)
		}
		client := wire.NewClient(from.Client, addr, "test")
		sent := rig.SendOn[kmsg.Response](l, client, req)
		l.Await("the answer comes", func() bool { return sent.Came })
		l.World.Machine("client").Post(client.Close)
		return sent.Response
	}
}

func TestADeniedCallerGetsKafkasAnswerFromEveryAPI(t *testing.T) {
	if *kafkaHome != "" {
		recordDenials(t)
	}
	text, err := os.ReadFile(denialsFile)
	if err != nil {
		t.Fatal(err)
	}
	recorded := map[string]string{}
	for line := range strings.Lines(string(text)) {
		var first, last int16
		fields := strings.Split(strings.TrimSpace(line), "\t")
		_, _ = fmt.Sscanf(fields[1], "%d-%d", &first, &last)
		for version := first; version <= last; version++ {
			recorded[fmt.Sprint(fields[0], version, fields[2])] = fields[3]
		}
	}
	rigAsker(rig.Start(t, 1, denialSettings...)).eachDenial(t, func(api string, version int16, name, answer string) {
		switch want, ok := recorded[fmt.Sprint(api, version, name)]; {
		case !ok:
			t.Errorf("%s %d, %s: Kafka's answer is not recorded; run make denials", api, version, name)
		case want != answer:
			t.Errorf("%s %d, %s:\n ours  %s\n Kafka %s", api, version, name, answer, want)
		}
	})
}

func recordDenials(t *testing.T) {
	program, err := launch.LightKafka(*kafkaHome)
	addrs, busy := tcp.FreeAddrs(2)
	if err = errors.Join(err, busy); err != nil {
		t.Fatal(err)
	}
	nodes := cluster.AllVoting(1, 1)
	properties, _ := cluster.Properties(nodes[0], nodes, func(cluster.Server) (cluster.Place, error) {
		return cluster.Place{Addr: addrs[0], ControllerAddr: addrs[1]}, nil
	}, rig.Pairs(denialSettings))
	kafka := launch.New(program, t.TempDir(), properties)
	if err := kafka.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	defer kafka.Kill()
	machine := live.NewMachine("client", live.Options{})
	defer machine.Close()
	var h host.Host
	machine.Start(host.Process{Boot: func(booted host.Host) { h = booted }})

	type run struct {
		api, name, answer string
		first, last       int16
	}
	var runs []run
	asker(func(user string, listener wire.ListenerType, req kmsg.Request) kmsg.Response {
		answer := make(chan kmsg.Response)
		machine.Post(func() {
			client := wire.NewClient(rig.LoggingIn(h, security.Plain, user, user), addrs[listener-wire.Broker], "test")
			client.Do(req, time.Minute, func(resp kmsg.Response, _ error) {
				client.Close()
				h.After(time.Millisecond, func() { answer <- resp })
			})
		})
		return <-answer
	}).eachDenial(t, func(api string, version int16, name, answer string) {
		if n := len(runs) - 1; n >= 0 && runs[n] == (run{api, name, answer, runs[n].first, version - 1}) {
			runs[n].last = version
		} else {
			runs = append(runs, run{api, name, answer, version, version})
		}
	})
	var text []byte
	for _, r := range runs {
		text = fmt.Appendf(text, "%s\t%d-%d\t%s\t%s\n", r.api, r.first, r.last, r.name, r.answer)
	}
	if err := os.WriteFile(denialsFile, text, 0o644); err != nil {
		t.Fatal(err)
	}
}
