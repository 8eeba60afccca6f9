package tcp

import (
	"errors"
	"net"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brokerlab/brokerlab/internal/direct"
	"github.com/brokerlab/brokerlab/net/transport"
)

// maxVectors is IOV_MAX on Linux and macOS.
const maxVectors = 1024

// stepBytes keeps each sendfile short enough to be made directly.
const stepBytes = 1 << 20

var errFileEnded = errors.New("a file was cut while a range of it was being sent")

type stream struct {
	conn   *net.TCPConn
	raw    syscall.RawConn
	copies bool

	reading reading

	// The write under way lives here, and send is bound once, so that Write allocates nothing.
	send    func(fd uintptr) bool
	pieces  []transport.Piece
	vectors [][]byte
	sent    int
	failure error
}

func (t Transport) newStream(conn net.Conn, err error) (transport.Stream, error) {
	if err != nil {
		return nil, err
	}
	s := &stream{conn: conn.(*net.TCPConn), copies: t.NoSendfile}
	if s.raw, err = s.conn.SyscallConn(); err != nil {
		s.Close()
		return nil, err
	}
	s.reading.attempt = s.reading.try
	s.send = func(fd uintptr) bool {
		s.failure = s.sendPieces(int(fd))
		return true
	}
	return s, nil
}

func (s *stream) RemoteAddr() string { return s.conn.RemoteAddr().String() }
func (s *stream) Mute()              { _ = s.conn.SetDeadline(time.Unix(1, 0)) }
func (s *stream) Close()             { _ = s.conn.Close() }

func (s *stream) Reset() {
	_ = s.conn.SetLinger(0)
	s.Close()
}

func (s *stream) Write(pieces []transport.Piece) (int, error) {
	s.pieces, s.sent = pieces, 0
	err := s.raw.Write(s.send)
	s.pieces = nil
	if err == nil && !errors.Is(s.failure, unix.EAGAIN) && !errors.Is(s.failure, unix.EINTR) {
		err = s.failure
	}
	return s.sent, err
}

func (s *stream) AwaitRoom() error {
	// The runtime reports only changes, so room that appeared since the last write has to be asked for.
	return s.raw.Write(func(fd uintptr) bool {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}, 0)
		return ready > 0 || err != nil
	})
}

// sendPieces returns EAGAIN once the socket is full.
func (s *stream) sendPieces(socket int) error {
	if slices.ContainsFunc(s.pieces, func(p transport.Piece) bool { return p.File != nil }) {
		// Otherwise the few bytes before and after each range would be packets, and wake-ups, of their own.
		cork(socket, true)
		defer cork(socket, false)
	}
	for len(s.pieces) > 0 {
		send := s.sendBytes
		if s.pieces[0].File != nil {
			send = s.sendRange
		}
		if err := send(socket); err != nil {
			return err
		}
	}
	return nil
}

func (s *stream) sendBytes(socket int) error {
	vectors, length := s.vectors[:0], 0
	for len(s.pieces) > 0 && s.pieces[0].File == nil && len(vectors) < maxVectors {
		vectors = append(vectors, s.pieces[0].Bytes)
		length += len(s.pieces[0].Bytes)
		s.pieces = s.pieces[1:]
	}
	n, err := direct.Writev(socket, vectors)
	clear(vectors)
	s.vectors = vectors
	return s.count(n, length, err)
}

func (s *stream) sendRange(socket int) error {
	piece := s.pieces[0]
	s.pieces = s.pieces[1:]
	fd, err := piece.File.Borrow()
	if err != nil {
		return err
	}
	defer piece.File.Return()
	for piece.Length > 0 && err == nil {
		var n int
		step := min(piece.Length, stepBytes)
		switch {
		case s.copies:
			n, err = copyRange(socket, fd, piece.Offset, step)
		case piece.Cached || direct.Cached(fd, piece.Offset, step):
			n, err = direct.Sendfile(socket, fd, piece.Offset, step)
		default:
			offset := piece.Offset
			n, err = unix.Sendfile(socket, fd, &offset, step)
		}
		if n == 0 && err == nil {
			return errFileEnded
		}
		err = s.count(n, step, err)
		piece.Offset, piece.Length = piece.Offset+int64(step), piece.Length-step
	}
	return err
}

// count notes what a system call sent. On macOS, sendfile reports progress and EAGAIN together.
func (s *stream) count(n, wanted int, err error) error {
	s.sent += max(n, 0)
	if err == nil && n < wanted {
		return unix.EAGAIN
	}
	return err
}
