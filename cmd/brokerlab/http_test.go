package main

import (
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"
)

func TestServeOffersTheConsoleAndMetricsButNoFaults(t *testing.T) {
	t.Parallel()
	addr := freeAddr(t)
	node := servetest.Start(t, brokerlab("serve", "--http", "0", "--override", "listeners=PLAINTEXT://"+addr, "--override", "log.dirs="+t.TempDir()))
	url := node.Await("console at ")
	node.Await("serves on")
	produceValues(t, []string{addr}, "notes", "one")
	for path, want := range map[string]string{
		"":             "<title>",
		"api/info":     `"faults":false`,
		"api/timeline": `"node":"broker-1"`,
		"api/state":    `"name":"notes"`,
		"metrics":      `kafka_topic_partitions{topic="notes"} 1`,
	} {
		// The state is polled, so it may be a moment behind.
		for ctx, body := servetest.Context(t), ""; !strings.Contains(body, want); {
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+path, nil)
			servetest.Must(t, err)
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatalf("/%s never held %s: %v\n%s", path, want, err, body)
			}
			read, _ := io.ReadAll(response.Body)
			body = string(read)
			servetest.Must(t, response.Body.Close())
		}
	}
	faultTarget{t: t, url: url}.fault(exitFail, "kill broker-1", "has no faults")
	node.Stop()
}

func TestHTTPFlagsSayWhatIsWrong(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	servetest.Must(t, err)
	defer taken.Close()
	serve := "serve --override log.dirs=" + t.TempDir() + " --override listeners="
	for _, c := range []struct {
		status     int
		args, want string
	}{
		{exitBadInput, "cluster --port 0 --http localhost", "not an address"},
		{exitBadInput, "cluster --port 0 --http 65536", "not an address"},
		{exitBadInput, "cluster --port 0 --token a", "--token needs --http"},
		{exitBadInput, "cluster --port 0 --http 0 --token é", "printable ASCII"},
		{exitUndecided, "cluster --port 0 --http " + taken.Addr().String(), "address already in use"},
		{exitUndecided, serve + "PLAINTEXT://" + freeAddr(t) + " --http " + taken.Addr().String(), "address already in use"},
		{exitBadInput, serve + "CONTROLLER://" + freeAddr(t) + " --http 0", "--http needs a broker"},
	} {
		if _, stderr := exits(t, c.status, strings.Fields(c.args)...); !strings.Contains(stderr, c.want) {
			t.Errorf("%s: %q, want a mention of %q", c.args, stderr, c.want)
		}
	}
}

func TestAnInvitedBrokerJoinsThroughTheFaultProxy(t *testing.T) {
	t.Parallel()
	lab := startFaultTarget(t, "--brokers", "1", "--data", t.TempDir())
	servetest.CreateTopic(t, []string{serveWith(t, "", invited(lab.Process)...).Await("node 2 serves on ")}, "both", 1, 2)
	produceValues(t, lab.addrs, "both", "one")
	lab.fault(exitPass, "wait", "recovery after")
}
