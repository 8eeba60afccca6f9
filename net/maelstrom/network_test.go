package maelstrom_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brokerlab/brokerlab/net/maelstrom"
	"github.com/brokerlab/brokerlab/net/transport"
)

// pair is n1 and n2, between which a fifth of the messages are lost and the rest reordered. No other node answers.
func pair(t *testing.T) map[string]*maelstrom.Network {
	nodes := map[string]*maelstrom.Network{}
	for i, self := range []string{"n1", "n2"} {
		random := rand.New(rand.NewPCG(uint64(i), 0))
		nodes[self] = maelstrom.NewNetwork(self, func(dest string, body json.RawMessage) error {
			if dest == self || len(body) > 48<<10 {
				t.Errorf("%s sent %d bytes to %s", self, len(body), dest)
			}
			if nodes[dest] == nil || random.IntN(5) == 0 {
				return errors.New("lost")
			}
			time.AfterFunc(time.Duration(random.IntN(50))*time.Millisecond, func() { nodes[dest].Deliver(self, body) })
			return nil
		})
		t.Cleanup(nodes[self].Close)
	}
	return nodes
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func connect(t *testing.T, nodes map[string]*maelstrom.Network, to string) (dialed, accepted transport.Stream) {
	listener := must(nodes[to].Listen(to + ":0"))
	defer listener.Close()
	return must(nodes["n1"].Dial(t.Context(), listener.Addr())), must(listener.Accept())
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %q", err, words)
	}
}

type lentFile struct{ *os.File }

func (f lentFile) Borrow() (int, error) { return int(f.Fd()), nil }
func (f lentFile) Return()              {}

func TestBytesAndFileRangesArriveWhole(t *testing.T) {
	content, path := make([]byte, 1<<20), filepath.Join(t.TempDir(), "log")
	must(rand.NewChaCha8([32]byte{}).Read(content))
	file := lentFile{must(os.Create(path))}
	t.Cleanup(func() { _ = file.Close() })
	must(file.Write(content))
	for _, to := range []string{"n1", "n2"} {
		synctest.Test(t, func(t *testing.T) {
			a, b := connect(t, pair(t), to)
			go func() {
				defer a.Close()
				sent := must(a.Write([]transport.Piece{{Bytes: content[:7]}, {File: file, Offset: 7, Length: len(content) - 7}}))
				for sent < len(content) && a.AwaitRoom() == nil {
					sent += must(a.Write([]transport.Piece{{File: file, Offset: int64(sent), Length: len(content) - sent}}))
				}
				if a.AwaitRoom() == nil {
					_, err := a.Write([]transport.Piece{{File: file, Offset: int64(len(content)), Length: 1}})
					wantError(t, err, "a file was cut")
				}
			}()
			if got := must(io.ReadAll(b)); !bytes.Equal(got, content) {
				t.Errorf("%s read %d bytes that differ from those sent", to, len(got))
			}
		})
	}
}

func TestDialsAndListensThatFail(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes := pair(t)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		listener := must(nodes["n2"].Listen("n2:9092"))
		for addr, words := range map[string]string{"n2:9092": "in use", "n1:9092": "this node is n2", "n2:x": "not a node and a port"} {
			_, err := nodes["n2"].Listen(addr)
			wantError(t, err, words)
		}
		listener.Close()
		if _, err := listener.Accept(); !errors.Is(err, net.ErrClosed) {
			t.Errorf("Accept after Close gave %v", err)
		}
		for _, addr := range []string{"n1:9092", "n2:9092"} {
			_, err := nodes["n1"].Dial(ctx, addr)
			wantError(t, err, "refused")
		}
		if _, err := nodes["n1"].Dial(ctx, "n3:9092"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a dial that nobody answers gave %v", err)
		}
	})
}

func TestEndingAStreamWakesItsReaders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes := pair(t)
		read := func(s transport.Stream) chan error {
			result := make(chan error, 1)
			go func() {
				_, err := s.Read(make([]byte, 1))
				result <- err
			}()
			synctest.Wait()
			return result
		}
		a, b := connect(t, nodes, "n2")
		near, far := read(a), read(b)
		a.Mute()
		wantError(t, <-near, "timeout")
		wantError(t, a.AwaitRoom(), "timeout")
		select {
		case err := <-far:
			t.Fatalf("the peer of a muted stream saw %v", err)
		case <-time.After(time.Hour):
		}
		a.Reset()
		wantError(t, <-far, "reset")

		a, _ = connect(t, nodes, "n2")
		near = read(a)
		nodes["n1"].Close()
		wantError(t, <-near, "ended")
	})
}
