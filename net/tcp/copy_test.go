package tcp

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/brokerlab/brokerlab/net/transport"
)

type lentFile struct{ *os.File }

func (f lentFile) Borrow() (int, error) { return int(f.Fd()), nil }
func (lentFile) Return()                {}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestARangeArrivesWholeUpToTheEndOfItsFile(t *testing.T) {
	// More than a socket holds, so that writes stop short.
	content := make([]byte, 12<<20+17)
	must(rand.NewChaCha8([32]byte{}).Read(content))
	file := must(os.Create(filepath.Join(t.TempDir(), "segment")))
	defer file.Close()
	must(file.Write(content))

	for name, tcp := range map[string]Transport{"sendfile": {}, "copying": {NoSendfile: true}} {
		t.Run(name, func(t *testing.T) {
			l := must(tcp.Listen("127.0.0.1:0"))
			defer l.Close()
			receiver := must(tcp.Dial(t.Context(), l.Addr()))
			defer receiver.Close()
			sender := must(l.Accept())
			received := make(chan []byte)
			go func() { received <- must(io.ReadAll(receiver)) }()

			const skipped = 5
			piece := transport.Piece{File: lentFile{file}, Offset: skipped, Length: len(content)}
			var err error
			for err == nil {
				var n int
				n, err = sender.Write([]transport.Piece{piece})
				piece.Offset, piece.Length = piece.Offset+int64(n), piece.Length-n
				err = errors.Join(err, sender.AwaitRoom())
			}
			sender.Close()
			if !errors.Is(err, errFileEnded) {
				t.Errorf("a range past the end of its file gave %v", err)
			}
			if got := <-received; !bytes.Equal(got, content[skipped:]) {
				t.Errorf("the %d bytes that arrived are not the file's %d", len(got), len(content)-skipped)
			}
		})
	}
}
