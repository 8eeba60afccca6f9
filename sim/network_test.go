package sim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/sim"
)

const peerClosed = ": connection closed by the peer"

func TestFramesWaitForTheHandshakeAndKeepTheirOrder(t *testing.T) {
	r := newRig(t, sim.Options{})
	r.serve()
	r.dial("a", "b")
	r.expect(time.Second, "2ms client opened", "3ms server got a", "3ms server got b", "4ms client got re:a", "4ms client got re:b")
}

func TestNobodyListeningRefuses(t *testing.T) {
	r := newRig(t, sim.Options{})
	r.dial("a")
	r.expect(time.Second, "2ms client: connection refused")
}

func TestListenRefusesATakenPortAndAnotherMachinesName(t *testing.T) {
	r := newRig(t, sim.Options{})
	r.boot("a", func(h host.Host) {
		for _, addr := range []string{"a:1", ":1", "b:2"} {
			_, err := h.Listen(addr, 1, nil)
			r.note("%v", err)
		}
	})
	r.expect(ms, "0ms <nil>", "0ms listen on :1: address already in use", "0ms listen on b:2: this machine is a")
}

func TestClosingBeforeTheHandshakeSendsNothing(t *testing.T) {
	r := newRig(t, sim.Options{})
	r.serve()
	client := r.dial("a")
	r.Machine("client").Post(func() { client.conn.Close() })
	r.expect(time.Second, "1ms server"+peerClosed)
}

func TestACutStallsUntilTheNextRetransmission(t *testing.T) {
	r, client, _ := connected(t, sim.Options{})
	first, second := r.Network().Cut("client", "server"), r.Network().Cut("client", "server")
	r.say(client, "a")
	first()
	first()
	r.expect(700 * ms)
	second()
	r.expect(time.Second, "1411ms server got a", "1412ms client got re:a") // tried after 0.2, 0.6 and 1.4 s
}

func TestACutHasADirection(t *testing.T) {
	r, client, _ := connected(t, sim.Options{})
	r.Network().Cut("server", "client")
	r.say(client, "a")
	r.expect(time.Minute, "11ms server got a")
	r.expect(time.Hour, "804612ms server: no answer to retransmissions"+peerClosed)
}

func TestBytesArriveAfterTheirSenderWasKilled(t *testing.T) {
	r, client, _ := connected(t, sim.Options{})
	heal := r.Network().Cut("client", "server")
	r.say(client, "late")
	r.RunFor(100 * ms)
	r.Machine("client").Kill()
	heal()
	r.expect(time.Second, "211ms server got late", "211ms server"+peerClosed)
}

func TestAPowerLossIsSilentUntilTheNextBytesAfterARestart(t *testing.T) {
	r, client, server := connected(t, sim.Options{})
	heal := r.Network().Cut("server", "client")
	r.say(server, "never retransmitted")
	r.RunFor(90 * ms)
	r.Machine("server").PowerLoss()
	heal()
	r.expect(900 * ms)
	r.say(client, "a")
	r.expect(300 * ms)
	r.serve()
	r.expect(time.Second, "1602ms client"+peerClosed)
}

func TestAPowerLossTakesWhatWaitedForTheWire(t *testing.T) {
	r, client, server := connected(t, sim.Options{BitsPerSecond: 8e6})
	server.echos = false
	r.say(client, strings.Repeat("a", 100_000), strings.Repeat("b", 100_000))
	r.RunFor(150 * ms)
	r.Machine("client").PowerLoss()
	r.expect(time.Second, "111ms server got aaaaaaaaaaaa")
}

func TestAPausedNodesKernelStillAccepts(t *testing.T) {
	r := newRig(t, sim.Options{})
	r.serve()
	r.RunFor(0)
	r.Machine("server").Pause()
	r.dial("a")
	r.expect(time.Second, "2ms client opened")
	r.Machine("server").Resume()
	r.expect(time.Second, "1000ms server got a", "1001ms client got re:a")
}

func TestHoldKeepsBackFramesAndTheClose(t *testing.T) {
	r, client, server := connected(t, sim.Options{})
	r.Machine("server").Post(server.conn.Hold)
	r.say(client, "a")
	r.Machine("client").Post(client.conn.Close)
	r.expect(90 * ms)
	r.Machine("server").Post(server.conn.Resume)
	r.expect(time.Second, "100ms server got a", "100ms server"+peerClosed)
}

func TestAnOversizedFrameClosesItsConnection(t *testing.T) {
	r, client, _ := connected(t, sim.Options{})
	r.say(client, strings.Repeat("a", 1<<20+1), "b")
	r.expect(time.Second, "19ms server: frame is too large", "20ms client"+peerClosed)
}

func TestDelaysAddUpAndNeverReorder(t *testing.T) {
	r, client, server := connected(t, sim.Options{})
	server.echos = false
	r.Network().Delay("client", "server", 10*ms)
	undo := r.Network().Delay("client", "server", 100*ms)
	r.say(client, "a")
	r.RunFor(0)
	undo()
	r.say(client, "b")
	r.expect(990*ms, "121ms server got a", "121ms server got b")
	r.say(client, "c")
	r.expect(time.Second, "1011ms server got c")
}

func matching(text string) func(_, _ string, request []byte) bool {
	return func(_, _ string, request []byte) bool { return string(request) == text }
}

func TestAHeldRequestOutlivesItsSendersPower(t *testing.T) {
	r, client, _ := connected(t, sim.Options{})
	r.Network().Intercept(host.Interception{
		Matches: matching("b"), Count: 1,
		Treat: func(from, to string, _ []byte) host.Treatment {
			r.note("held from %s to %s", from, to)
			return host.Treatment{Hold: time.Second}
		},
	})
	r.say(client, "a", "b", "b")
	r.expect(100*ms, "10ms held from client to server", "11ms server got a", "12ms client got re:a")
	r.Machine("client").PowerLoss()
	r.expect(2*time.Second, "1011ms server got b", "1011ms server got b")
}

func TestADroppedAnswerResetsBothEnds(t *testing.T) {
	r, client, _ := connected(t, sim.Options{})
	r.Network().Intercept(host.Interception{
		Matches: matching("b"),
		Treat: func(_, _ string, request []byte) host.Treatment {
			return host.Treatment{IsAnswer: func(frame []byte) bool { return string(frame) == "re:"+string(request) }, Answer: func([]byte) []byte { return nil }}
		},
	})
	r.say(client, "a", "b")
	r.expect(time.Second, "11ms server got a", "11ms server got b", "11ms server"+peerClosed,
		"12ms client got re:a", "12ms client"+peerClosed)
}

func TestAFrameCarriesRangesOfFiles(t *testing.T) {
	r, _, server := connected(t, sim.Options{})
	file := write(t, r.Machine("server").Disk(), "f", "0123456789")
	r.Machine("server").Post(func() {
		server.conn.Send(host.Part{Bytes: []byte("<")}, host.Part{Range: host.Range{File: file, Offset: 2, Length: 3}})
		server.conn.Send(host.Part{Range: host.Range{File: file, Offset: 8, Length: 3}})
	})
	r.expect(time.Second, "10ms server"+peerClosed, "11ms client got <234", "11ms client"+peerClosed)
}

func TestAKillDuringASlowTurnTakesItsSends(t *testing.T) {
	r := newRig(t, sim.Options{})
	r.serve()
	r.Machine("client").SetDiskDelay(time.Second)
	r.boot("client", func(h host.Host) {
		write(t, h.Disk(), "f", "slow")
		h.Dial("server:1", &end{rig: r, name: "client"})
	})
	r.RunFor(500 * ms)
	r.Machine("client").Kill()
	r.expect(time.Minute)
}
