package api_test

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/api"
	"github.com/brokerlab/brokerlab/broker/internal/controller"
	"github.com/brokerlab/brokerlab/broker/internal/quorum"
	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
)

func table() []wire.Route { return api.New(api.Node{}).Routes() }

// eachRequest runs a test with a plausible request in each version of a route.
func eachRequest(t *testing.T, route wire.Route, test func(*testing.T, kmsg.Request)) {
	for version := route.MinVersion; version <= route.MaxVersion; version++ {
		req := kmsg.RequestForKey(route.Key)
		inLab.fillPlausibly(reflect.ValueOf(req).Elem(), "")
		if describe, ok := req.(*kmsg.DescribeQuorumRequest); ok {
			describe.Topics[0].Topic = quorum.Topic
		}
		req.SetVersion(version)
		t.Run(fmt.Sprint(kmsg.NameForKey(route.Key), " ", version), func(t *testing.T) { test(t, req) })
	}
}

// says reports whether any part of an answer has an error.
func says(resp kmsg.Response, err *kerr.Error) bool {
	return regexp.MustCompile(fmt.Sprintf(`\bErrorCode:%d\b`, err.Code)).MatchString(fmt.Sprintf("%+v", resp))
}

func TestEachRowHasAListenerAndIsTheOnlyOneForItsKeyThere(t *testing.T) {
	routes, taken := table(), map[int16]wire.ListenerType{}
	for i, route := range routes {
		name := kmsg.NameForKey(route.Key)
		if route.Listeners == 0 || taken[route.Key]&route.Listeners != 0 {
			t.Errorf("%s has the listeners %02b, and another row has %02b", name, route.Listeners, taken[route.Key])
		}
		if taken[route.Key] |= route.Listeners; i > 0 && route.Key < routes[i-1].Key {
			t.Errorf("%s is out of order", name)
		}
		if route.Key >= wire.FirstPrivateKey {
			rig.RequireEqual(t, route.Listeners, wire.Controller)
		} else if route.MinVersion > route.MaxVersion || route.MaxVersion > kmsg.RequestForKey(route.Key).MaxVersion() {
			t.Errorf("kmsg cannot read %s in versions %d to %d", name, route.MinVersion, route.MaxVersion)
		}
	}
}

func TestEachListenerAnswersEveryVersionOfItsRowsAndNoOthers(t *testing.T) {
	for listener, addr := range map[wire.ListenerType]string{wire.Broker: rig.Name(1) + ":9092", wire.Controller: rig.Name(rig.ControllerID) + ":9093"} {
		routes := table()
		l := labWithATopicAndAGroup(t)
		for _, route := range routes {
			if route.Key >= wire.FirstPrivateKey {
				continue
			}
			eachRequest(t, route, func(t *testing.T, req kmsg.Request) {
				served := slices.ContainsFunc(routes, func(r wire.Route) bool {
					return r.Key == req.Key() && r.Listeners&listener != 0 && r.MinVersion <= req.GetVersion() && req.GetVersion() <= r.MaxVersion
				})
				sent := rig.SendOn[kmsg.Response](l, wire.NewClient(l.Client, addr, "test"), req)
				l.World.RunUntil(func() bool { return sent.Came }, rig.Patience)
				if served != (sent.Response != nil) {
					t.Errorf("served at %s: %t; error: %v", addr, served, sent.Err)
				}
			})
		}
	}
}

// startStandby starts a voter that never leads. It counts the requests of each key.
func startStandby(l *rig.Cluster, machine string) (asked map[int16]int) {
	asked = map[int16]int{}
	l.World.Machine(machine).Start(host.Process{Boot: func(h host.Host) {
		c := controller.Start(h, controller.Config{Quorum: quorum.Config{
			ID: 101, Dir: "/quorum", Voters: []quorum.Peer{{ID: 101, Addr: machine + ":9093"}, {ID: 102, Addr: machine + ":9094"}},
		}})
		service := api.New(api.Node{Image: c.Image(), Controller: c, Voter: c.Voter()}).Service(wire.Controller)
		service.Chain = append(service.Chain, func(call *wire.Call) { asked[call.Route.Key]++; call.Next() })
		if _, err := wire.Serve(h, ":9093", service); err != nil {
			l.T.Error(err)
		}
	}})
	return asked
}

// askPastStandby has a broker find a standby where it last found the controller, which returns once the broker has asked twice.
func askPastStandby(l *rig.Cluster, req kmsg.Request) kmsg.Response {
	l.Kill(rig.ControllerID)
	asked := startStandby(l, rig.Name(rig.ControllerID))
	sent := rig.SendOn[kmsg.Response](l, l.Dial(1), req)
	l.Await("the broker asks the standby again", func() bool { return asked[req.Key()] > 1 })
	l.Kill(rig.ControllerID)
	l.Start(rig.ControllerID)
	return sent.Wait()
}

func TestEveryForwardedRequestGetsPastAStandby(t *testing.T) {
	test := func(t *testing.T, req kmsg.Request) {
		resp := askPastStandby(rig.Start(t, 1), req)
		if says(resp, kerr.NotController) || says(resp, kerr.NotLeaderForPartition) || says(resp, kerr.RequestTimedOut) {
			t.Errorf("the answer is %+v", resp)
		}
	}
	for _, route := range table() {
		if route.Forward != nil {
			eachRequest(t, route, test)
		}
	}
	t.Run("an election for all partitions, in the version that has no code for it", func(t *testing.T) {
		rig.RequireEqual(t, len(askPastStandby(rig.Single(t), &kmsg.ElectLeadersRequest{}).(*kmsg.ElectLeadersResponse).Topics), 1)
	})
}

func TestEveryForwardedRequestTimesOutWithoutAController(t *testing.T) {
	l := rig.Start(t, 1, "request.timeout.ms=1000")
	l.Kill(rig.ControllerID)
	for _, route := range table() {
		if route.Forward != nil {
			eachRequest(t, route, func(t *testing.T, req kmsg.Request) {
				if resp := rig.Ask[kmsg.Response](l, 1, req); !says(resp, kerr.RequestTimedOut) {
					t.Errorf("got %+v", resp)
				}
			})
		}
	}
}

func TestAClientThatExpectsAnotherNodeIsToldToBootstrapAgain(t *testing.T) {
	l := rig.Start(t, 1)
	own := rig.Ask[*kmsg.MetadataResponse](l, 1, &kmsg.MetadataRequest{Version: 12}).ClusterID
	for _, c := range []struct {
		cluster *string
		node    int32
		want    *kerr.Error
	}{{own, 1, nil}, {nil, -1, nil}, {own, 2, kerr.RebootstrapRequired}, {new("other"), 1, kerr.RebootstrapRequired}, {nil, 1, kerr.InvalidRequest}} {
		rig.RequireCode(t, rig.Ask[*kmsg.ApiVersionsResponse](l, 1, &kmsg.ApiVersionsRequest{Version: 5, ClusterID: c.cluster, NodeID: c.node}).ErrorCode, c.want)
	}
}
