package maelstrom

import (
	"errors"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/brokerlab/brokerlab/net/maelstrom/internal/link"
	"github.com/brokerlab/brokerlab/net/transport"
)

var errFileEnded = errors.New("a file was cut while a range of it was being sent")

// stream adds waiting to a link's stream.
type stream struct {
	peer    *peer
	end     *link.Stream
	remote  string
	changed sync.Cond
	muted   bool
}

func (p *peer) newStream(end *link.Stream, remote string) *stream {
	s := &stream{peer: p, end: end, remote: remote, changed: sync.Cond{L: &p.network.mu}}
	end.Changed = s.changed.Broadcast
	return s
}

func (s *stream) RemoteAddr() string { return s.remote }

func (s *stream) Read(p []byte) (int, error) {
	s.changed.L.Lock()
	defer s.changed.L.Unlock()
	for !s.muted {
		if n, err := s.end.Read(s.peer.network.now(), p); n > 0 || err != nil || len(p) == 0 {
			s.peer.schedule()
			return n, err
		}
		s.changed.Wait()
	}
	return 0, os.ErrDeadlineExceeded
}

func (s *stream) AwaitRoom() error {
	s.changed.L.Lock()
	defer s.changed.L.Unlock()
	for {
		if room, err := s.room(); room > 0 || err != nil {
			return err
		}
		s.changed.Wait()
	}
}

func (s *stream) room() (int, error) {
	if s.muted {
		return 0, os.ErrDeadlineExceeded
	}
	return s.end.Room()
}

func (s *stream) Write(pieces []transport.Piece) (int, error) {
	s.changed.L.Lock()
	room, err := s.room()
	s.changed.L.Unlock()
	if err != nil {
		return 0, err
	}
	// Files are read without the lock. There is one writer, so the room can only grow meanwhile.
	data, readErr := flatten(pieces, room)

	s.changed.L.Lock()
	defer s.changed.L.Unlock()
	if _, err := s.room(); err != nil {
		return 0, err
	}
	n, err := s.end.Write(s.peer.network.now(), data)
	s.peer.schedule()
	return n, errors.Join(err, readErr)
}

// flatten returns the first limit bytes of the pieces, or those before the piece that could not be read.
func flatten(pieces []transport.Piece, limit int) ([]byte, error) {
	total := 0
	for _, piece := range pieces {
		total += piece.Len()
	}
	data, filled := make([]byte, min(total, limit)), 0
	for i := 0; filled < len(data); i++ {
		part := data[filled:min(filled+pieces[i].Len(), len(data))]
		if pieces[i].File == nil {
			copy(part, pieces[i].Bytes)
		} else if err := readRange(pieces[i].File, pieces[i].Offset, part); err != nil {
			return data[:filled], err
		}
		filled += len(part)
	}
	return data, nil
}

func readRange(file transport.File, offset int64, into []byte) error {
	fd, err := file.Borrow()
	if err != nil {
		return err
	}
	defer file.Return()
	for len(into) > 0 {
		switch n, err := unix.Pread(fd, into, offset); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return err
		case n == 0:
			return errFileEnded
		default:
			into, offset = into[n:], offset+int64(n)
		}
	}
	return nil
}

func (s *stream) Mute() {
	s.changed.L.Lock()
	defer s.changed.L.Unlock()
	s.muted = true
	s.changed.Broadcast()
}

func (s *stream) Close() {
	s.changed.L.Lock()
	defer s.changed.L.Unlock()
	s.end.Close(s.peer.network.now())
	s.peer.schedule()
}

func (s *stream) Reset() {
	s.changed.L.Lock()
	defer s.changed.L.Unlock()
	s.reset()
}

func (s *stream) reset() {
	s.end.Reset(s.peer.network.now())
	s.peer.schedule()
}
