package api_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/broker/internal/quorum"
	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/net/wire"
)

// eachRoute gives a request about some names for every version of every row, on each listener that has the row.
func eachRoute(about names, id [16]byte, take func(what string, listener wire.ListenerType, req kmsg.Request)) {
	for _, route := range table() {
		for _, listener := range []wire.ListenerType{wire.Broker, wire.Controller} {
			for version := route.MinVersion; version <= route.MaxVersion && route.Listeners&listener != 0; version++ {
				for _, blank := range []bool{false, true} {
					req := route.NewRequest()
					if route.Key < wire.FirstPrivateKey {
						req = plausible(kmsg.Key(route.Key), version, about)
						tailor(req, about, id, blank)
					}
					take(fmt.Sprintf("%s (%d) %d on listener %d, blank %t", kmsg.NameForKey(route.Key), route.Key, version, listener, blank), listener, req)
				}
			}
		}
	}
}

// stateOf is all that a super user can see of the cluster.
func stateOf(ask asker) (state string) {
	for _, req := range []kmsg.Request{
		&kmsg.MetadataRequest{Version: 12}, &kmsg.DescribeLogDirsRequest{Version: 1}, &kmsg.ListGroupsRequest{Version: 4},
		&kmsg.ListTransactionsRequest{}, &kmsg.DescribeClientQuotasRequest{}, &kmsg.DescribeUserSCRAMCredentialsRequest{},
		&kmsg.DescribeQuorumRequest{Topics: []kmsg.DescribeQuorumRequestTopic{{Topic: quorum.Topic, Partitions: make([]kmsg.DescribeQuorumRequestTopicPartition, 1)}}},
	} {
		state += show(ask(rig.Admin, wire.Broker, req)) + "\n"
	}
	return state
}

func TestEveryRouteHasARule(t *testing.T) {
	for _, route := range table() {
		if route.Rule == nil {
			t.Errorf("%s has no rule", kmsg.NameForKey(route.Key))
		}
	}
}

func TestNoRouteAnswersACallerWhoHasNotLoggedIn(t *testing.T) {
	l := rig.Start(t, 1, denialSettings...)
	ask := rigAsker(l)
	ids := ask.prepare(t)
	before := stateOf(ask)
	eachRoute(names{hidden, hidden, hidden}, ids[hidden], func(what string, listener wire.ListenerType, req kmsg.Request) {
		if resp := ask("", listener, req); resp != nil {
			t.Errorf("%s: %s", what, show(resp))
		}
	})
	rig.RequireEqual(t, stateOf(ask), before)
	rig.RequireEqual(t, ask("", wire.Broker, &kmsg.ApiVersionsRequest{}) != nil, true)
}

// The sizes of the logs show any write, to a topic, a group or a transaction, and the quorum's offset any other change.
func TestNoRouteShowsOrChangesWhatItsCallerMayNot(t *testing.T) {
	l := rig.Start(t, 1, denialSettings...)
	ask := rigAsker(l)
	ids := ask.prepare(t)
	l.World.RunFor(time.Second)
	before := stateOf(ask)
	for _, c := range []struct{ user, name string }{{"nobody", hidden}, {"nobody", "none"}, {"some", described}} {
		eachRoute(names{c.name, c.name, c.name}, ids[c.name], func(what string, listener wire.ListenerType, req kmsg.Request) {
			if init, ok := req.(*kmsg.InitProducerIDRequest); ok && init.TransactionalID == nil && c.user == "some" {
				return // Whoever may write to a topic may have a producer id.
			}
			resp, asked := ask(c.user, listener, req), fmt.Sprint(req, c.name)
			for _, secret := range []string{hidden, "__", `"User:`, "/data"} {
				if answer := show(resp); strings.Contains(answer, secret) && !strings.Contains(asked, secret) {
					t.Errorf("%s shows %s: %s", what, c.user, answer)
				}
			}
			if req.Key() >= wire.FirstPrivateKey && resp != nil {
				t.Errorf("%s answers %s", what, c.user)
			}
			if after := stateOf(ask); after != before {
				t.Fatalf("%s, from %s, changed\n%s\nto\n%s", what, c.user, before, after)
			}
		})
	}
	// To a caller with no ACL, what exists looks like what does not.
	answers := map[string]string{}
	for _, name := range []string{hidden, "absent"} {
		eachRoute(names{name, name, name}, ids[hidden], func(what string, listener wire.ListenerType, req kmsg.Request) {
			answer := strings.ReplaceAll(show(ask("nobody", listener, req)), name, hidden)
			if name == hidden {
				answers[what] = answer
			} else if answers[what] != answer {
				t.Errorf("%s: %s if it exists, and otherwise %s", what, answers[what], answer)
			}
		})
	}
}

func TestOnlyABrokerSpeaksForAnotherCaller(t *testing.T) {
	l := rig.Start(t, 1, rig.Secure("some")...)
	forged := metadata.Forwarding{Broker: 1, BrokerEpoch: 1 << 40, Sequence: 1}.ClientID(wire.Identity{Principal: "User:" + rig.Admin, Host: "client"})
	for user, isBelieved := range map[string]bool{"some": false, rig.Admin: true} {
		sent := rig.SendOn[kmsg.Response](l, wire.NewClient(l.As(user).Client, rig.Name(rig.ControllerID)+":9093", forged), plausible(kmsg.CreateTopics, 7, inLab))
		l.Await("the answer comes", func() bool { return sent.Came })
		rig.RequireEqual(t, sent.Err == nil, isBelieved)
	}
}

// grant takes ACLs as in "allow some write topic:t".
func grant(l *rig.Cluster, lines ...string) {
	req := &kmsg.CreateACLsRequest{Version: 3}
	for _, line := range lines {
		words := strings.Fields(line)
		acls, err := fault.ParseACLs(words[1], words[2], words[3], words[0] == "deny")
		rig.RequireEqual(l.T, err, nil)
		permission, _ := kmsg.ParseACLPermissionType(words[0])
		req.Creations = append(req.Creations, kmsg.CreateACLsRequestCreation{
			ResourceType: acls[0].Resource, ResourceName: acls[0].Name, ResourcePatternType: acls[0].Pattern, Principal: "User:" + words[1],
			Host: append(words, "*")[4], Operation: acls[0].Operation, PermissionType: permission,
		})
	}
	rig.RequireCode(l.T, wire.FirstError(rig.Ask[*kmsg.CreateACLsResponse](l.As(rig.Admin), 1, req)), nil)
	l.World.RunFor(time.Second)
}

func TestStandardAuthorizersRules(t *testing.T) {
	const open = "allow.everyone.if.no.acl.found=true"
	for _, c := range []struct {
		setting string
		acls    []string
		want    string
	}{
		{"", []string{"allow other all topic:t"}, ""},
		{"", []string{"allow some write topic:t"}, "WRITE DESCRIBE"},
		{"", []string{"allow * read topic:*", "allow some alter-configs topic:t*"}, "READ DESCRIBE DESCRIBE_CONFIGS ALTER_CONFIGS"},
		{"", []string{"allow some read topic:t", "deny * read topic:t*"}, "DESCRIBE"},
		{"", []string{"allow some read topic:t", "deny some all topic:*"}, ""},
		{"", []string{"allow some read topic:tt", "allow some read topic:tt*", "allow some read group:t"}, ""},
		{"", []string{"allow some read topic:t 10.0.0.1", "allow some delete topic:t client"}, "DELETE DESCRIBE"},
		{open, []string{"allow other read topic:u"}, "READ WRITE CREATE DELETE ALTER DESCRIBE DESCRIBE_CONFIGS ALTER_CONFIGS"},
		{open, []string{"deny other read topic:t"}, ""},
	} {
		l := rig.Start(t, 1, append(rig.Secure("some"), cmp.Or(c.setting, "num.partitions=1"))...)
		l.As(rig.Admin).CreateTopic([][]int32{{1}})
		grant(l, c.acls...)
		topic := rig.Ask[*kmsg.MetadataResponse](l.As("some"), 1, &kmsg.MetadataRequest{
			Version: 9, IncludeTopicAuthorizedOperations: true, Topics: []kmsg.MetadataRequestTopic{{Topic: new(rig.Topic)}},
		}).Topics[0]
		var may []string
		for operation := range kmsg.ACLOperationIdempotentWrite {
			if topic.AuthorizedOperations&(1<<operation) != 0 {
				may = append(may, operation.String())
			}
		}
		if got := strings.Join(may, " "); got != c.want {
			t.Errorf("%s %q: got %q, want %q", c.setting, c.acls, got, c.want)
		}
	}
}

func TestADenialReachesAFetchSessionThatIsOpen(t *testing.T) {
	l := rig.Start(t, 1, rig.Secure("some")...)
	l.As(rig.Admin).CreateTopic([][]int32{{1}})
	grant(l, "allow some read topic:t")
	opening := rig.FetchRequest(0, 0)
	opening.SessionEpoch = 0
	session := rig.Ask[*kmsg.FetchResponse](l.As("some"), 1, opening).SessionID
	grant(l, "deny some read topic:t")
	l.As(rig.Admin).Produce(1, 1, nil, "secret")
	next := rig.FetchRequest(0)
	next.SessionID, next.SessionEpoch, next.Topics = session, 1, nil
	got := rig.Ask[*kmsg.FetchResponse](l.As("some"), 1, next).Topics[0].Partitions[0]
	rig.RequireCode(t, got.ErrorCode, kerr.TopicAuthorizationFailed)
	rig.RequireEqual(t, len(got.RecordBatches), 0)
}

func TestAPatternMatchesOnlyTheTopicsThatItsSubscriberMaySee(t *testing.T) {
	l := rig.Start(t, 1, append(denialSettings, "group.consumer.assignment.interval.ms=0")...)
	ids := rigAsker(l).prepare(t)
	var assigned []kmsg.ConsumerGroupHeartbeatResponseAssignmentTopic
	req := &kmsg.ConsumerGroupHeartbeatRequest{
		Version: 1, Group: owned + "-too", MemberID: "m", RebalanceTimeoutMillis: 1000, SubscribedTopicRegex: new("owned|hidden"), Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
	}
	for range 3 {
		resp := rig.Ask[*kmsg.ConsumerGroupHeartbeatResponse](l.As("some"), 1, req)
		if req.MemberEpoch = resp.MemberEpoch; resp.Assignment != nil {
			assigned = resp.Assignment.Topics
		}
	}
	if len(assigned) != 1 || assigned[0].TopicID != ids[owned] {
		t.Errorf("got %+v", assigned)
	}
}
