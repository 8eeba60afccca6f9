package proxy_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/proxy"
	"github.com/brokerlab/brokerlab/net/transport"
)

func TestCutStallsOneDirectionUntilEveryCutIsUndone(t *testing.T) {
	r := newRig(t)
	caller, served := r.connect("a")
	first, second := r.Cut("a", "server"), r.Cut("a", "server")
	caller.send(1)
	served.send(2)
	caller.expect(2)
	_ = caller.Close()
	first()
	first()
	r.expectSilence(served)
	second()
	served.expect(1)
	served.expectEnd()
}

func TestCutHidesTheBackendsClose(t *testing.T) {
	r := newRig(t)
	caller, served := r.connect("a")
	heal := r.Cut("server", "a")
	caller.send(1)
	served.expect(1)
	served.send(2)
	_ = served.Close()
	caller.send(3)
	r.expectSilence(caller)
	heal()
	caller.expect(2)
	caller.expectEnd()
}

func TestCutInEitherDirectionStallsNewConnections(t *testing.T) {
	for _, cut := range [][2]string{{"a", "server"}, {"server", "a"}} {
		t.Run("from "+cut[0], func(t *testing.T) {
			r := newRig(t)
			heal := r.Cut(cut[0], cut[1])
			patient, hasty := r.dial("a"), r.dial("a")
			patient.send(1)
			hasty.send(2)
			_ = hasty.CloseWrite()
			hasty.expectEnd()
			r.expectSilence(patient)
			r.connect("b")
			heal()
			r.accept("a", 1)
			r.connect("c")
		})
	}
}

func TestStrangerSuffersEveryCutOfItsListener(t *testing.T) {
	r := newRig(t)
	caller, served := r.connect("unknown-1")
	r.Cut("a", "b")
	caller.send(1)
	served.expect(1)
	healIn, healOut := r.Cut("a", "server"), r.Cut("server", "b")
	caller.send(2)
	served.send(3)
	r.expectSilence(served)
	r.expectSilence(caller)
	healIn()
	served.expect(2)
	healOut()
	caller.expect(3)
	if got := r.UnknownCallers(); !slices.Equal(got, []string{"unknown-1"}) {
		t.Errorf("unknownCallers are %q", got)
	}
}

func TestTransportNamesItsMachineWhateverTheClientID(t *testing.T) {
	r := newRig(t)
	stream := must(r.Transport("a").Dial(t.Context(), r.front))
	defer stream.Close()
	r.Cut("b", "server")
	must(stream.Write([]transport.Piece{{Bytes: frame("b", 1, nil)}}))
	served := r.accept("b", 1)

	heal := r.Cut("a", "server")
	must(stream.Write([]transport.Piece{{Bytes: frame("b", 2, nil)}}))
	ctx, giveUp := context.WithCancel(t.Context())
	dialled := make(chan error)
	go func() {
		_, err := r.Transport("a").Dial(ctx, r.front)
		dialled <- err
	}()
	r.expectSilence(served)
	giveUp()
	if err := <-dialled; !errors.Is(err, context.Canceled) {
		t.Errorf("a dial over a cut link ended with %v", err)
	}
	heal()
	served.expect(2)
}

func TestDelayHoldsOneDirectionAndKeepsOrder(t *testing.T) {
	r := newRig(t)
	caller, served := r.connect("a")
	r.Delay("server", "a", time.Hour)
	r.Delay("server", "a", time.Minute)()
	served.send(0)
	for i := range int32(10) {
		undo := r.Delay("a", "server", time.Duration(10-i)*time.Millisecond)
		caller.send(i)
		r.settle()
		undo()
	}
	for i := range int32(10) {
		served.expect(i)
	}
	r.expectSilence(caller)
}

func from(machine string) func(dialler, listener string, request []byte) bool {
	return func(dialler, listener string, _ []byte) bool { return dialler == machine && listener == "server" }
}

func TestHoldKeepsOneRequestAndWhatFollowsIt(t *testing.T) {
	r := newRig(t)
	caller, served := r.connect("a")
	fired := make(chan string, 4)
	r.Intercept(host.Interception{Matches: from("a"), Treat: holding(time.Hour)})()
	r.Intercept(host.Interception{
		Matches: from("a"), Count: 1, Treat: func(dialler, listener string, _ []byte) host.Treatment {
			fired <- dialler + " " + listener
			return host.Treatment{Hold: time.Hour}
		},
	})
	caller.send(1)
	caller.send(2)
	if got := <-fired; got != "a server" {
		t.Errorf("fired for %q", got)
	}
	r.expectSilence(served)
	r.connect("a")
	if len(fired) > 0 {
		t.Error("fired past its count")
	}
}

func TestHeldRequestOutlivesItsSender(t *testing.T) {
	r := newRig(t)
	caller, served := r.connect("a")
	r.Intercept(host.Interception{Matches: from("a"), Treat: holding(20 * time.Millisecond)})
	caller.send(1)
	_ = caller.Close()
	served.send(2)
	served.expect(1)
	served.expectEnd()
}

func TestDroppedAnswerResetsAfterEarlierAnswers(t *testing.T) {
	r := newRig(t)
	caller, served := r.connect("a")
	r.Intercept(host.Interception{
		Matches: func(_, _ string, request []byte) bool { return numberOf(request) == 2 },
		Treat: func(_, _ string, request []byte) host.Treatment {
			return host.Treatment{IsAnswer: func(frame []byte) bool { return numberOf(request) == numberOf(frame) }, Answer: func([]byte) []byte { return nil }}
		},
	})
	caller.send(1)
	caller.send(2)
	served.expect(1)
	served.expect(2)
	served.send(1)
	served.send(2)
	caller.expect(1)
	caller.expectEnd()
	served.expectEnd()
}

func TestCutPushesBackOnTheSenderAndLosesNothing(t *testing.T) {
	const frames, bodyBytes = 64, 1 << 20
	r := newRig(t)
	caller, served := r.connect("a")
	_ = caller.SetWriteBuffer(64 << 10)
	body := make([]byte, bodyBytes)
	must(rand.NewChaCha8([32]byte{}).Read(body))
	var read atomic.Int32
	r.Intercept(host.Interception{Matches: from("a"), Treat: func(string, string, []byte) host.Treatment {
		read.Add(1)
		return host.Treatment{}
	}})
	heal := r.Cut("a", "server")
	go func() {
		for i := range int32(frames) {
			_, _ = caller.Write(frame("a", i, body))
		}
	}()
	for deadline := time.Now().Add(patience); read.Load() < 3 && time.Now().Before(deadline); {
		r.settle()
	}
	for range 10 {
		r.expectSilence(served)
	}
	if got := read.Load(); got > 5 {
		t.Errorf("the proxy took in %d MiB", got)
	}
	heal()
	for i := range int32(frames) {
		if !bytes.Equal(must(served.read()), frame("a", i, body)[4:]) {
			t.Fatalf("frame %d changed on its way", i)
		}
	}
}

func TestNodeID(t *testing.T) {
	for _, clientID := range []string{
		"12", "raft-client-12", "broker-12-fetcher-0", "broker-12-txn-marker-sender", "AddPartitionsManager-client-12",
		"Persister-client-12", "NetworkPartitionMetadataClient-client-12", "ShareGroupDLQManager-client-12",
		"broker-12-metadata", "voter-12-introduction", "voter-12-observer",
	} {
		if id, ok := proxy.NodeID(clientID); !ok || id != 12 {
			t.Errorf("NodeID(%q) = %d, %t", clientID, id, ok)
		}
	}
	for _, clientID := range []string{"", "producer-1", "adminclient-1", "my-client-1", "99999999999"} {
		if id, ok := proxy.NodeID(clientID); ok {
			t.Errorf("NodeID(%q) = %d", clientID, id)
		}
	}
}

func TestCutWhereReachesCallersThatComeLater(t *testing.T) {
	r := newRig(t)
	early, served := r.connect("app-1")
	heal := r.CutWhere(func(from, _ string) bool { return strings.HasPrefix(from, "app-") })
	early.send(1)
	served.send(2)
	early.expect(2)
	r.dial("app-2").send(3)
	r.expectSilence(served)
	r.connect("other")
	heal()
	served.expect(1)
	r.accept("app-2", 3)
}

func TestDelayWhereHoldsOnlyTheLinksThatMatch(t *testing.T) {
	r := newRig(t)
	caller, served := r.connect("a")
	r.DelayWhere(func(_, to string) bool { return to == "a" }, time.Hour)
	served.send(1)
	caller.send(2)
	served.expect(2)
	r.expectSilence(caller)
}

func holding(d time.Duration) func(string, string, []byte) host.Treatment {
	return func(string, string, []byte) host.Treatment { return host.Treatment{Hold: d} }
}
