package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/cluster/loopback"
	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/cluster/webconsole"
)

// faultTarget is a process that serves HTTP.
type faultTarget struct {
	*servetest.Process
	t     *testing.T
	url   string
	addrs []string
}

// startFaultTarget runs a cluster that fails over quickly.
func startFaultTarget(t *testing.T, flags ...string) faultTarget {
	args := []string{"cluster", "--port", "0", "--http", "0", "--quick"}
	process := servetest.Start(t, brokerlab(append(args, flags...)...))
	return faultTarget{process, t, process.Await("console at "), strings.Split(process.Await("ready "), ",")}
}

// fault runs the command on the target, and expects a status and a mention. It returns the standard output.
func (f faultTarget) fault(status int, args, mention string) string {
	f.t.Helper()
	stdout, stderr := exits(f.t, status, append([]string{"fault", "--http", f.url}, strings.Fields(args)...)...)
	if !strings.Contains(stdout+stderr, mention) || status != exitPass && stdout != "" {
		f.t.Fatalf("fault %s printed %q and %q, want a mention of %q", args, stdout, stderr, mention)
	}
	return stdout
}

func faultJSON[Answer any](f faultTarget, args string) (answer Answer) {
	f.t.Helper()
	servetest.Must(f.t, json.Unmarshal([]byte(f.fault(exitPass, args+" --json", "")), &answer))
	return answer
}

func TestFaultKillsALeaderAndTheClusterRecovers(t *testing.T) {
	t.Parallel()
	lab := startFaultTarget(t)
	servetest.CreateTopic(t, lab.addrs, "orders", 1, 3)
	produceValues(t, lab.addrs, "orders", "one")

	killed := faultJSON[loopback.Injected](lab, "kill leader(orders/0)")
	lab.Await("fault: kill " + killed.Nodes[0])
	if leader := *faultJSON[webconsole.Waited](lab, "wait leader orders/0").Leader; fmt.Sprint("broker-", leader) == killed.Nodes[0] {
		t.Fatalf("broker %d leads after %s", leader, killed.Text)
	}
	produceValues(t, lab.addrs, "orders", "two")
	lab.fault(exitPass, "list", "fault 1: kill "+killed.Nodes[0])
	lab.fault(exitPass, "nodes", "down")
	lab.fault(exitFail, "wait --timeout 1ms", "gave up after 1ms; last seen: "+killed.Nodes[0]+" is down")
	lab.fault(exitPass, "undo 1", "undid fault 1")
	lab.fault(exitPass, "wait", "recovery after")

	lab.fault(exitPass, "pause broker-1,broker-2 --for 1ms", "until")
	lab.Await("undone: pause broker-1, broker-2")
	lab.fault(exitPass, "list", "no fault is in force")
	lab.fault(exitPass, "wait full-isr orders", "full-isr after")
	expectValues(t, consumeThrough(t, lab.addrs, "orders", "two"), "one two")

	lab.fault(exitPass, "kill brokers", "")
	lab.Stop()
	lab.fault(exitUndecided, "list", "no brokerlab cluster answers")
}

func TestFaultPassesEveryKeyAndExplainsEveryRefusal(t *testing.T) {
	t.Parallel()
	lab := startFaultTarget(t)
	servetest.CreateTopic(t, lab.addrs, "orders", 1, 3)
	lab.fault(exitPass, "wait", "")
	for _, c := range []struct {
		status        int
		args, mention string
	}{
		{exitPass, "move-leader orders/0 --to 2", ""},
		{exitPass, "wait leader orders/0", "broker-2 leads orders/0"},
		{exitPass, "isolate client(a,b) --from broker-1,broker-2 --one-way", "isolate client(a,b) from broker-1, broker-2, one way"},
		{exitPass, "delay broker-1 --by 2ms --api Produce --count 3", "the next 3 Produce requests of broker-1 by 2ms"},
		{exitPass, "partition broker-1,broker-2 clients", "broker-1, broker-2 | clients"},
		{exitPass, "heal", "undid fault 4"},
		{exitPass, "heal --json", `{"faults":[]}`},

		{exitBadInput, "", "name a verb: kill"},
		{exitBadInput, "kil broker-1", `did you mean "kill"`},
		{exitBadInput, "lst", `did you mean "list"`},
		{exitBadInput, "kill", "kill needs WHO"},
		{exitBadInput, "kill brokr-1", `did you mean "broker-1"`},
		{exitBadInput, "kill broker-9", "the last one is broker-3"},
		{exitBadInput, "kill leader(ordrs/0)", `did you mean "orders"`},
		{exitBadInput, "isolate broker-1 --from leader(orders/1)", "the last partition is orders/0"},
		{exitBadInput, "kill broker-1 --for 5", "missing unit"},
		{exitBadInput, "kill broker-1 --for 0s", "more than 0"},
		{exitBadInput, "kill broker-1 --member a", "does not take"},
		{exitBadInput, "delay broker-1", "delay needs --by"},
		{exitBadInput, "undo first", "a fault's number"},
		{exitBadInput, "wait leader orders", "TOPIC/PARTITION"},
		{exitBadInput, "wait redy", `did you mean "ready"`},
		{exitBadInput, "wait --timeout 1h", "at most 5m"},
		{exitBadInput, "wait --members 2", "does not take"},
		{exitFail, "undo 99", "no fault 99"},
		{exitFail, "evict nobody --member a", "nobody to act on"},
		{exitFail, "wait stable-group nobody --members 2 --timeout 1ms", "gave up"},
		{exitPass, "list", "no fault is in force"},
	} {
		lab.fault(c.status, c.args, c.mention)
	}
}

func TestFaultTellsAnotherProgramFromACluster(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") }))
	defer other.Close()
	faultTarget{t: t, url: other.URL}.fault(exitUndecided, "kill broker-1", "another program")
	faultTarget{t: t, url: "nowhere"}.fault(exitBadInput, "list", "not an address")
}

func TestFaultNeedsTheTokenThatTheClusterWasGiven(t *testing.T) {
	t.Parallel()
	lab := startFaultTarget(t, "--brokers", "1", "--token", "sesame")
	lab.fault(exitBadInput, "kill broker-1 --token other", "token is missing or wrong")
	lab.fault(exitPass, "list --token sesame", "no fault is in force")
	command := brokerlab("fault", "list", "--http", lab.url)
	command.Env = append(command.Env, tokenVariable+"=sesame")
	servetest.Must(t, command.Run())
	if strings.Contains(lab.Output(), "sesame") {
		t.Fatal("the token was logged")
	}
}

func TestAClusterThatAFaultHasGrownStartsAgain(t *testing.T) {
	t.Parallel()
	for _, brokers := range []int{1, 2} {
		data, added := t.TempDir(), brokers+1
		lab := startFaultTarget(t, "--data", data, "--brokers", fmt.Sprint(brokers))
		lab.fault(exitPass, fmt.Sprint("start broker-", added), "")
		lab.fault(exitPass, "wait ready", "")
		servetest.CreateTopic(t, lab.addrs, "wide", 1, int16(added))
		produceValues(t, lab.addrs, "wide", "one")
		lab.Stop()

		_, stderr := exits(t, exitBadInput, "cluster", "--port", "0", "--data", data, "--brokers", fmt.Sprint(brokers))
		if !strings.Contains(stderr, fmt.Sprint("use --brokers ", added)) {
			t.Fatal(stderr)
		}
		lab = startFaultTarget(t, "--data", data, "--brokers", fmt.Sprint(added))
		nodes := faultJSON[webconsole.NodeList](lab, "nodes").Nodes
		if voters := slices.DeleteFunc(nodes, func(n cluster.ServerStatus) bool { return !n.Voter }); len(voters) != 1 || len(lab.addrs) != added {
			t.Fatalf("the voters are %v, and the brokers %v", voters, lab.addrs)
		}
		expectValues(t, consumeThrough(t, lab.addrs, "wide", "one"), "one")
		lab.Stop()
	}
}

func TestAFaultOnAClientThatNeverCalledWarnsAndCountsConnections(t *testing.T) {
	t.Parallel()
	target := startFaultTarget(t)
	servetest.Must(t, servetest.Client(t, target.addrs[:1], kgo.ClientID("enricher")).Ping(servetest.Context(t)))
	target.fault(exitPass, "isolate client(enrciher)", `warning: client(enrciher) has never called, so the fault will meet it only if it comes; did you mean "client(enricher)"?`)
	target.fault(exitPass, "list", "fault 1: isolate client(enrciher) (connections met: 0)\n  warning: ")
	if met := faultJSON[loopback.Injected](target, "delay client(enricher) --by 1ms"); met.Warning != "" || *met.Connections == 0 {
		t.Errorf("the fault on the real client warns %q, and met %d connections", met.Warning, *met.Connections)
	}
}

func TestAKillEndsAConnectionThatHasSentNothing(t *testing.T) {
	t.Parallel()
	target := startFaultTarget(t)
	silent, err := net.Dial("tcp", target.addrs[0])
	servetest.Must(t, err)
	defer silent.Close()
	// Connections are accepted in order, so the silent one has been by the time that a later one is served.
	servetest.Must(t, servetest.Client(t, target.addrs[:1]).Ping(servetest.Context(t)))
	target.fault(exitPass, "kill broker-1", "kill broker-1")
	deadline, _ := servetest.Context(t).Deadline()
	servetest.Must(t, silent.SetReadDeadline(deadline))
	if _, err := silent.Read(make([]byte, 1)); !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("the read ended with %v, want a reset", err)
	}
}
