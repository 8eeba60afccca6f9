package link

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"time"
)

// streamBytes bounds what a stream holds unsent, and what it holds unread.
const streamBytes = 256 << 10

// The ways in which a stream ends, beside io.EOF.
var (
	ErrRefused    = errors.New("connection refused")
	ErrReset      = errors.New("connection reset by peer")
	ErrPeerClosed = errors.New("connection closed by peer")
	ErrTimeout    = errors.New("connection timed out")
	ErrOverrun    = errors.New("the peer sent more than it had credit for")
	ErrEnded      = errors.New("use of an ended connection")
)

// Stream is one end of a connection. None of its methods waits.
type Stream struct {
	// Changed is called when Open, Read or Room may have a new answer.
	Changed func()

	link *Link
	id   int64
	port uint16

	in, out bytes.Buffer
	// credit is what the peer has room for, and consumed is the room here that the peer has not been told of.
	credit, consumed  int
	readErr, writeErr error
	lingerUntil       time.Duration

	// announced says that this end has sent Open, and open that the other has.
	announced, open    bool
	closing, resetting bool
	queued, forgotten  bool
}

// Dial starts to open a stream to a port of the peer.
func (l *Link) Dial(now time.Duration, port uint16) *Stream {
	l.dialed++
	s := l.newStream(l.dialed, port)
	s.enqueue(now)
	return s
}

func (l *Link) newStream(id int64, port uint16) *Stream {
	s := &Stream{Changed: func() {}, link: l, id: id, port: port, credit: streamBytes, lingerUntil: Never}
	l.streams[id] = s
	return s
}

// Abandon fails every stream, and tells the peer nothing.
func (l *Link) Abandon() {
	for _, s := range l.streams {
		s.fail(ErrEnded)
		s.forget()
	}
}

// Port is the port that was dialed.
func (s *Stream) Port() uint16 { return s.port }

// Number tells apart the streams that one node dialed to another. Both ends have the same.
func (s *Stream) Number() int64 { return max(s.id, -s.id) }

// Open says whether a dial succeeded. With false and no error, it is still under way.
func (s *Stream) Open() (bool, error) {
	if s.open {
		return true, nil
	}
	return false, s.readErr
}

// Read returns no bytes and no error when there is nothing to read yet.
func (s *Stream) Read(now time.Duration, p []byte) (int, error) {
	if s.in.Len() == 0 {
		return 0, s.readErr
	}
	n := copy(p, s.in.Next(len(p)))
	s.consumed += n
	s.enqueue(now)
	return n, nil
}

// Room is how many bytes Write would take.
func (s *Stream) Room() (int, error) {
	if s.writeErr != nil {
		return 0, s.writeErr
	}
	return streamBytes - s.out.Len(), nil
}

// Write takes as much of p as there is room for.
func (s *Stream) Write(now time.Duration, p []byte) (int, error) {
	room, err := s.Room()
	n := min(room, len(p))
	s.out.Write(p[:n])
	s.enqueue(now)
	return n, err
}

// Close ends the stream after what was written.
func (s *Stream) Close(now time.Duration) {
	if s.closing || s.resetting {
		return
	}
	s.consumed += s.in.Len()
	s.in, s.readErr, s.writeErr = bytes.Buffer{}, ErrEnded, ErrEnded
	s.closing, s.lingerUntil = true, now+patience
	s.enqueue(now)
	s.Changed()
}

// Reset ends the stream at once.
func (s *Stream) Reset(now time.Duration) { s.abort(now, ErrEnded) }

func (s *Stream) abort(now time.Duration, cause error) {
	s.fail(cause)
	if s.id > 0 && !s.announced {
		// The peer never heard of it, so dials into a partition do not pile up.
		s.forget()
		return
	}
	s.resetting = true
	s.enqueue(now)
	delete(s.link.streams, s.id)
}

func (s *Stream) fail(cause error) {
	s.in, s.out = bytes.Buffer{}, bytes.Buffer{}
	s.readErr, s.writeErr = cmp.Or(s.readErr, cause), cmp.Or(s.writeErr, cause)
	s.Changed()
}

func (s *Stream) enqueue(now time.Duration) {
	if s.queued || s.forgotten || !s.hasNews() {
		return
	}
	if len(s.link.waiting) == 0 {
		s.link.gatherAt = now + s.link.gather
	}
	s.queued, s.link.waiting = true, append(s.link.waiting, s)
}

// forget parts the stream from its link. What it has received can still be read.
func (s *Stream) forget() {
	s.forgotten = true
	delete(s.link.streams, s.id)
	s.link.waiting = slices.DeleteFunc(s.link.waiting, func(other *Stream) bool { return other == s })
}
