package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/cluster/servetest"
)

// shippedProperties has the settings of Kafka 4.4's server.properties, on other ports and in another folder.
const shippedProperties = `process.roles=broker,controller
node.id=1
controller.quorum.bootstrap.servers=localhost:%[2]s
listeners=PLAINTEXT://:%[1]s,CONTROLLER://:%[2]s
inter.broker.listener.name=PLAINTEXT
advertised.listeners=PLAINTEXT://localhost:%[1]s,CONTROLLER://localhost:%[2]s
controller.listener.names=CONTROLLER
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL
num.network.threads=3
num.io.threads=8
socket.send.buffer.bytes=102400
socket.receive.buffer.bytes=102400
socket.request.max.bytes=104857600
log.dirs=%[3]s
num.partitions=1
num.recovery.threads.per.data.dir=2
offsets.topic.replication.factor=1
share.coordinator.state.topic.replication.factor=1
share.coordinator.state.topic.min.isr=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
log.retention.hours=168
log.segment.bytes=1073741824
log.retention.check.interval.ms=300000
`

func freePort(t *testing.T) string {
	_, port, _ := net.SplitHostPort(freeAddr(t))
	return port
}

func serveWith(t *testing.T, file string, lines ...string) *servetest.Process {
	args := []string{"serve"}
	if file != "" {
		args = append(args, file)
	}
	for _, line := range lines {
		args = append(args, "--override", line)
	}
	return servetest.Start(t, brokerlab(args...))
}

// offeredLines is the last lines that a process offered as overrides.
func offeredLines(p *servetest.Process) (lines []string) {
	output := p.Output()
	for _, line := range strings.Split(output[strings.LastIndex(output, "--override:"):], "\n")[1:] {
		line, ok := strings.CutPrefix(line, "  ")
		if !ok {
			break
		}
		lines = append(lines, line)
	}
	return lines
}

func invited(p *servetest.Process) []string {
	p.Await("  controller.quorum.bootstrap.servers=")
	return offeredLines(p)
}

func refused(t *testing.T, p *servetest.Process, why string) *servetest.Process {
	t.Helper()
	if p.Await(why); p.Wait() == 0 {
		t.Fatalf("exited 0 after %q", why)
	}
	return p
}

func TestCopiesOfKafkasFileAreToldWhatToChangeAndThenJoin(t *testing.T) {
	t.Parallel()
	dir, port, quorumPort := t.TempDir(), freePort(t), freePort(t)
	file := filepath.Join(dir, "server.properties")
	text := fmt.Sprintf(shippedProperties, port, quorumPort, filepath.Join(dir, "logs")) + "num.partitons=3\n"
	servetest.Must(t, os.WriteFile(file, []byte(text), 0o644))
	first := serveWith(t, file)
	first.Await("serves on")
	notice := first.Output()
	if strings.Count(notice, "no effect") != 1 || !strings.Contains(notice, "num.io.threads") ||
		!strings.Contains(notice, `did you mean "num.partitions"`) || strings.Contains(notice, "log.segment.bytes") {
		t.Fatal("the notice is wrong")
	}
	folder := func() string { return "log.dirs=" + t.TempDir() }
	listener := func() string { return "listeners=PLAINTEXT://:" + freePort(t) }
	copies := []struct {
		why     string
		changed []string
	}{
		{"another process is using", nil},
		{"address already in use", []string{"node.id=10", folder(), listener() + ",CONTROLLER://:" + quorumPort}},
		{"a copy of another node's", []string{"node.id=20", folder(), listener() + ",CONTROLLER://:" + freePort(t)}},
		{"already advertises", []string{"node.id=30", folder(), listener(), "process.roles=broker"}},
		{"has node.id=1", []string{folder(), listener(), "process.roles=broker", "advertised.listeners="}},
	}
	for _, c := range copies {
		lines := offeredLines(refused(t, serveWith(t, file, c.changed...), c.why))
		serveWith(t, file, append(c.changed, lines...)...).Await("serves on")
	}
	servetest.CreateTopic(t, []string{"127.0.0.1:" + port}, "wide", 1, int16(1+len(copies)))
}

func TestAnInvitedBrokerJoinsAndOutlastsARestartOfTheFirst(t *testing.T) {
	t.Parallel()
	own := []string{"broker.id=0", "port=" + freePort(t), "log.dir=" + filepath.Join(t.TempDir(), "data")}
	first := serveWith(t, "", own...)
	addrs := []string{serveWith(t, "", invited(first)...).Await("serves on ")}
	first.Stop()
	if offered := invited(serveWith(t, "", own...))[0]; offered != "node.id=2" {
		t.Fatalf("brokers 0 and 1 offer %s", offered)
	}
	servetest.CreateTopic(t, addrs, "both", 1, 2)
	// The added broker has the offsets topic created, though there are fewer than three brokers.
	client, find := servetest.Client(t, addrs), &kmsg.FindCoordinatorRequest{CoordinatorKeys: []string{"readers"}}
	for ctx, found := servetest.Context(t), false; !found; {
		resp, err := find.RequestWith(ctx, client.SeedBrokers()[0])
		servetest.Must(t, err)
		found = resp.Coordinators[0].ErrorCode == 0
	}
}

func TestClusterInvitesABroker(t *testing.T) {
	t.Parallel()
	running := servetest.Start(t, brokerlab("cluster", "--brokers", "2", "--port", "0", "--data", t.TempDir()))
	servetest.CreateTopic(t, []string{serveWith(t, "", invited(running)...).Await("node 3 serves on ")}, "all", 1, 3)
}

func TestAFolderThatIsNotTheNodesIsRefusedAndKept(t *testing.T) {
	t.Parallel()
	addrs, dir := []string{freeAddr(t)}, t.TempDir()
	own := []string{"listeners=PLAINTEXT://" + addrs[0], "log.dirs=" + dir}
	node := serveWith(t, "", own...)
	node.Await("serves on")
	produceValues(t, addrs, "notes", "one")
	node.Stop()

	refused(t, serveWith(t, "", append(own, "node.id=2")...), "it belongs to node 1")
	otherQuorum := invited(serveWith(t, "", "node.id=7", "port="+freePort(t), "log.dirs="+t.TempDir()))[3]
	refused(t, serveWith(t, "", append(own, otherQuorum)...), "is of another cluster")
	stamp := filepath.Join(dir, broker.StampFile)
	genuine, err := os.ReadFile(stamp)
	servetest.Must(t, err)
	for text, why := range map[string]string{
		"version=1\nnode.id=1\ncluster.id=x\n":                  "formatted by Apache Kafka",
		"brokerlab.format.version=2\nnode.id=1\ncluster.id=x\n": "format version 2",
		"": "damaged",
	} {
		servetest.Must(t, os.WriteFile(stamp, []byte(text), 0o644))
		refused(t, serveWith(t, "", own...), why)
	}

	servetest.Must(t, os.Remove(stamp))
	refused(t, serveWith(t, "", own...), `it has no meta.properties, and yet it holds "notes-0"`)
	servetest.Must(t, os.WriteFile(stamp, genuine, 0o644))
	serveWith(t, "", own...).Await("serves on")
	produceValues(t, addrs, "notes", "two")
	expectValues(t, consumeThrough(t, addrs, "notes", "two"), "one two")
}

func TestVotersOnAddressesOfTheirOwnRefuseAnotherClustersVoter(t *testing.T) {
	t.Parallel()
	probe, err := net.Listen("tcp", "127.0.0.2:0")
	host := func(id int) string { return fmt.Sprint("127.0.0.", id) }
	port, quorumPort := freePort(t), freePort(t)
	ports := [][2]string{{port, quorumPort}, {port, quorumPort}, {port, quorumPort}}
	if err == nil {
		servetest.Must(t, probe.Close())
	} else { // macOS has only 127.0.0.1.
		host = func(int) string { return "127.0.0.1" }
		ports[1], ports[2] = [2]string{freePort(t), freePort(t)}, [2]string{freePort(t), freePort(t)}
	}
	var voters []string
	for i := range ports {
		voters = append(voters, fmt.Sprintf("%d@%s:%s", i+1, host(i+1), ports[i][1]))
	}
	start := func(id int, dir string) *servetest.Process {
		return serveWith(t, "", fmt.Sprint("node.id=", id), "log.dirs="+dir, "controller.quorum.voters="+strings.Join(voters, ","),
			fmt.Sprintf("listeners=PLAINTEXT://%[1]s:%[2]s,CONTROLLER://%[1]s:%[3]s", host(id), ports[id-1][0], ports[id-1][1]))
	}
	foreign := t.TempDir()
	stranger := serveWith(t, "", "node.id=3", "port="+freePort(t), "log.dirs="+foreign)
	stranger.Await("serves on")
	stranger.Stop()

	one, two := start(1, t.TempDir()), start(2, t.TempDir())
	two.Await("serves on")
	addr := one.Await("serves on ")
	refused(t, start(3, foreign), "is of another cluster")
	start(3, t.TempDir()).Await("serves on")
	servetest.CreateTopic(t, []string{addr}, "all", 1, 3)
}
