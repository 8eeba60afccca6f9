package scenarios_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/scenarios"
)

// sendsEnded counts a client's sends that ended in some way between two times.
func (r run) sendsEnded(client string, how history.Type, from, to time.Duration) int {
	return len(r.entries(func(e history.Entry) bool {
		return e.Client == client && e.Op == history.OpSend && e.Type == how && from <= e.Time && e.Time < to
	}))
}

func TestARevokeFailsOneUsersSendsUntilItIsUndone(t *testing.T) {
	r := survive(t, `{at: 10s, revoke: shop, operation: write, resource: "topic:orders", for: 10s}`, "producers=[{name: shop, rate: 10}, {name: till, rate: 10}]")
	if r.sendsEnded("shop-1", history.OK, 11*time.Second, 20*time.Second) > 0 || r.sendsEnded("shop-1", history.Fail, 11*time.Second, 20*time.Second) < 80 ||
		r.sendsEnded("shop-1", history.OK, 21*time.Second, 30*time.Second) < 80 || r.sendsEnded("till-1", history.Fail, 0, time.Hour) > 0 {
		t.Errorf("got %+v", r.Result.Records)
	}
}

func TestAnOutageIsPutDownToARevoke(t *testing.T) {
	survive(t, "{at: 10s, revoke: shop, for: 10s}").wantOutageByACL()
}

func (r run) wantOutageByACL() {
	r.Helper()
	if said := fmt.Sprint(r.Result.Outages[0].Parts); !strings.Contains(said, "an ACL denied it: revoke") {
		r.Errorf("no outage is put down to the revoke: %s", said)
	}
}

func TestAMemberJoinsAgainAfterARevoke(t *testing.T) {
	for _, protocol := range []string{"classic", "consumer"} {
		t.Run(protocol, func(t *testing.T) {
			r := survive(t, "{at: 10s, revoke: audit, for: 10s}, {at: 12s, rebalance: g, for: 1s}",
				"consumers=[{name: audit, group: g, config: {group.protocol: "+protocol+"}}]", "allow=[redelivery]")
			if len(r.entries(func(e history.Entry) bool { return e.Client == "audit-1" && e.Reason == "GROUP_AUTHORIZATION_FAILED" })) == 0 {
				t.Error("the member was never denied")
			}
			r.wantOutageByACL()
		})
	}
}

func TestARevokeThatTheRunsEndOvertakesLeavesNoACL(t *testing.T) {
	r := play(t, parse(t, `
duration: 5s
cluster: {ids: [0, 7], start-time: 0s, request-time: 0s, config: {broker.heartbeat.interval.ms: 200, broker.session.timeout.ms: 600}}
network: {latency: 2ms}
topics: [{name: orders, partitions: 3, replication: 2}]
consumers: [{name: billing, group: billing}]
faults:
  - {at: 2.4s, revoke: billing, operation: read, resource: "topic:*", for: 200ms}
  - {at: 2.6s, delay: broker-0, one-way: true, by: 200ms}
  - {at: 4.7s, revoke: billing, operation: read, resource: "topic:*"}`), 760000000584)
	if len(r.faultTimes(history.NeverFired)) != 1 || len(r.Result.Anomalies) > 0 {
		t.Errorf("got %q", r.Result.Reasons)
	}
}

func TestAScenariosACLsAreAllThatItsClientsMayDo(t *testing.T) {
	r := survive(t, "", "producers=[{name: shop, rate: 10}, {name: till, rate: 10}]", "duration=5s",
		`acls=[{user: shop, allow: [write], resource: "topic:ord*"}, {user: till, allow: [describe]}, {user: audit, allow: [read]}]`)
	if r.sendsEnded("shop-1", history.OK, 0, time.Hour) < 40 || r.sendsEnded("till-1", history.OK, 0, time.Hour) > 0 {
		t.Errorf("got %+v", r.Result.Records)
	}
}

func TestAQuotaSlowsAProducerAndLosesNothing(t *testing.T) {
	// Each producer offers 100 kB a second.
	r := survive(t, "", "producers=[{name: shop, rate: 100, size: 1000}, {name: till, rate: 100, size: 1000}]", "duration=60s",
		"quotas=[{user: shop, producer_byte_rate: 50000}]")
	held, free := r.sendsEnded("shop-1", history.OK, 20*time.Second, time.Minute), r.sendsEnded("till-1", history.OK, 20*time.Second, time.Minute)
	if held < 1500 || held > 2300 || free < 3800 || r.Result.Records.Acked != r.Result.Records.Sent {
		t.Errorf("%d and %d records in 40 s, of %+v", held, free, r.Result.Records)
	}
}

// A client that sent on would find its connection muted, and time out.
func TestTheLabsClientWaitsOutAThrottle(t *testing.T) {
	r := survive(t, "{at: 5s, throttle: shop-1, by: 10s, api: Produce, count: 1}", "producers.config.request.timeout.ms=2000")
	if retried := r.entries(func(e history.Entry) bool { return e.Op == history.OpSend && e.Attempts > 1 }); len(retried) > 0 ||
		r.sendsEnded("shop-1", history.OK, 6*time.Second, 15*time.Second) > 0 {
		t.Errorf("%d records were sent again, or some during the wait", len(retried))
	}
}

func TestNoPasswordOfAScenarioReachesItsHistory(t *testing.T) {
	s := parse(t, small, "duration=1s", "cluster.config.ssl.key.password=s3cret", "producers.config.sasl.jaas.config=s3cret")
	r := play(t, s, 1).wantVerdict(checkers.Pass)
	kept, err := scenarios.Marshal(s)
	if all := fmt.Sprintf("%s %+v %+v", kept, r.History.Header, r.Result); err != nil || strings.Contains(all, "s3cret") {
		t.Errorf("got %v and %s", err, all)
	}
}

func TestMistakesInACLsAndQuotasAreNamed(t *testing.T) {
	for set, want := range map[string]string{
		"acls=[{user: shpo, allow: [read]}]":                                                    `did you mean "shop"`,
		"acls=[{user: shop, allow: [write]}]":                                                   "audit needs READ on the topic orders",
		`acls=[{user: audit, allow: [all]}, {user: audit, deny: [read], resource: "topic:o*"}]`: "audit needs READ",
		"acls=[{user: shop}]":                                                                   "needs operations",
		"acls=[{user: shop, allow: [produce]}]":                                                 "is no operation",
		"acls=[{user: shop, allow: [read], resource: orders}]":                                  "use topic:NAME",
		"quotas=[{user: shop}]":                                                                 "above 0",
		"quotas=[{client-id: shop, producer_byte_rate: 1}]":                                     "no client has the id",
		"faults=[{at: 1s, revoke: shop-1}]":                                                     "unknown user",
		"faults=[{at: 1s, revoke: shop, operation: produce}]":                                   "is no operation",
	} {
		_, err := scenarios.Parse("test.yaml", []byte(small), set)
		wantError(t, err, "", want)
	}
}
