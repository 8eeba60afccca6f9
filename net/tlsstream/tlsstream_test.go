package tlsstream_test

import (
	"bytes"
	"crypto/tls"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/brokerlab/brokerlab/net/security"
	"github.com/brokerlab/brokerlab/net/tlsstream"
	"github.com/brokerlab/brokerlab/net/transport"
)

// grudging takes only a part of what it is offered, and often nothing, as a socket does whose peer is slow.
type grudging struct {
	transport.Stream
	conn   net.Conn
	random *rand.Rand
}

func (g grudging) Read(p []byte) (int, error) { return g.conn.Read(p) }
func (grudging) AwaitRoom() error             { return nil }
func (g grudging) Close()                     { _ = g.conn.Close() }

func (g grudging) Write(pieces []transport.Piece) (int, error) {
	if n := min(len(pieces[0].Bytes), g.random.IntN(60_000)-20_000); n > 0 {
		return g.conn.Write(pieces[0].Bytes[:n])
	}
	return 0, nil
}

type openFile struct{ *os.File }

func (f openFile) Borrow() (int, error) { return int(f.Fd()), nil }
func (openFile) Return()                {}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestASlowPeerGetsEveryByteOnceFromMemoryAndFromFiles(t *testing.T) {
	random, want := rand.New(rand.NewPCG(1, 2)), make([]byte, 5<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(want)
	name := filepath.Join(t.TempDir(), "segment")
	must(t, os.WriteFile(name, want, 0o600))
	file, err := os.Open(name)
	must(t, err)
	defer file.Close()
	var pieces []transport.Piece
	for at := 0; at < len(want); at += pieces[len(pieces)-1].Len() {
		if size := min(len(want)-at, 1+random.IntN(500_000)>>random.IntN(16)); random.IntN(2) == 0 {
			pieces = append(pieces, transport.Piece{Bytes: want[at : at+size]})
		} else {
			pieces = append(pieces, transport.Piece{File: openFile{file}, Offset: int64(at), Length: size})
		}
	}

	realm, err := security.NewRealm(true)
	must(t, err)
	config, err := realm.ServerTLS()
	must(t, err)
	near, far := net.Pipe()
	received := make(chan []byte)
	go func() {
		got, _ := io.ReadAll(tls.Client(far, realm.Client("ann").TLS("localhost:1")))
		received <- got
	}()
	stream := tlsstream.Over(grudging{conn: near, random: random}, config, true)
	must(t, stream.Handshake(t.Context()))
	for len(pieces) > 0 {
		sent, err := stream.Write(pieces)
		must(t, err)
		for ; len(pieces) > 0 && sent >= pieces[0].Len(); pieces = pieces[1:] {
			sent -= pieces[0].Len()
		}
		if sent > 0 && pieces[0].File == nil {
			pieces[0].Bytes = pieces[0].Bytes[sent:]
		} else if sent > 0 {
			pieces[0].Offset, pieces[0].Length = pieces[0].Offset+int64(sent), pieces[0].Length-sent
		}
	}
	stream.Close()
	if got := <-received; !bytes.Equal(got, want) {
		t.Errorf("got %d bytes of %d, or other ones", len(got), len(want))
	}
}
