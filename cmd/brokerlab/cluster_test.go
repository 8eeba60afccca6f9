package main

import (
	"net"
	"os"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"
)

func TestClusterServesFranzGoAndKeepsItsDataAcrossAStop(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	start := func() (*servetest.Process, []string) {
		process := servetest.Start(t, brokerlab("cluster", "--brokers", "3", "--port", "0", "--data", data))
		return process, strings.Split(process.Await("ready "), ",")
	}
	process, addrs := start()
	if len(addrs) != 3 {
		t.Fatalf("ready on %q", addrs)
	}
	servetest.CreateTopic(t, addrs, "orders", 1, 3, "min.insync.replicas=2")
	produceValues(t, addrs, "orders", "one", "two")
	process.Stop()

	_, addrs = start()
	produceValues(t, addrs, "orders", "three")
	expectValues(t, consumeThrough(t, addrs, "orders", "three"), "one two three")
}

func TestClusterWithNoDataFolderLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	command, temporary := brokerlab("cluster", "--brokers", "2", "--port", "0"), t.TempDir()
	command.Env = append(command.Environ(), "TMPDIR="+temporary)
	process := servetest.Start(t, command)
	produceValues(t, strings.Split(process.Await("ready "), ","), "notes", "one")
	process.Stop()
	if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Fatalf("left %v behind (%v)", left, err)
	}
}

func TestClusterEndsIfItsPortIsTaken(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	servetest.Must(t, err)
	defer taken.Close()
	_, port, _ := net.SplitHostPort(taken.Addr().String())
	process := servetest.Start(t, brokerlab("cluster", "--brokers", "1", "--port", port))
	if process.Await("address already in use"); process.Wait() != exitUndecided {
		t.Fatal("it did not exit 3")
	}
}
