package proxy

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"sync"
	"time"
)

const (
	sizePrefixBytes = 4
	pieceBytes      = sizePrefixBytes + 64<<10
	// windowBytes is how much one direction of a connection holds before it stops reading, as TCP's window would.
	windowBytes = 4 << 20
	// pieceOverheadBytes is charged for each piece, so that the window bounds tiny frames too.
	pieceOverheadBytes = 64
	// implausibleBytes is a size that only another protocol's first bytes, such as HTTP's or TLS's, would spell.
	implausibleBytes = 1 << 28
)

// splitter cuts a stream into pieces, so that a frame need not be held whole. Each frame starts a piece.
type splitter struct {
	source *bufio.Reader
	left   int64 // of the current frame
}

// next returns a piece, and if that starts a frame, the part of the frame that it holds.
func (s *splitter) next() (data, head []byte, err error) {
	if s.left > 0 {
		data = make([]byte, min(s.left, pieceBytes))
		n, err := io.ReadAtLeast(s.source, data, 1)
		s.left -= int64(n)
		return data[:n], nil, err
	}
	prefix, err := s.source.Peek(sizePrefixBytes)
	if err != nil {
		return nil, nil, err
	}
	size := sizePrefixBytes + int64(binary.BigEndian.Uint32(prefix))
	if size < implausibleBytes {
		data = make([]byte, min(size, pieceBytes))
	} else {
		data = make([]byte, s.source.Buffered()) // the backend is to refuse it without waiting for more
	}
	if _, err := io.ReadFull(s.source, data); err != nil {
		return nil, nil, err
	}
	s.left = size - int64(len(data))
	return data, data[sizePrefixBytes:], nil
}

// complete adds the rest of the current frame to its first piece. Memory grows only as the bytes arrive.
func (s *splitter) complete(first []byte) ([]byte, error) {
	if s.left >= implausibleBytes-int64(len(first)) {
		return nil, errNotKafka
	}
	whole := bytes.NewBuffer(first)
	_, err := io.CopyN(whole, s.source, s.left)
	s.left = 0
	return whole.Bytes(), err
}

var errNotKafka = errors.New("the bytes are not Kafka's protocol in plain text; for a service that speaks TLS, give --secure")

func withSize(frame []byte) []byte {
	return append(binary.BigEndian.AppendUint32(make([]byte, 0, sizePrefixBytes+len(frame)), uint32(len(frame))), frame...)
}

// piece is bytes in flight, or with none, the end of the stream.
type piece struct {
	data []byte
	// resets makes an end that of the whole connection.
	resets bool
	due    time.Time
}

func (p piece) cost() int { return cap(p.data) + pieceOverheadBytes }

// pipe is what is in flight in one direction of a connection. One goroutine puts, and one takes.
type pipe struct {
	link        link
	grew, eased chan struct{}

	mu         sync.Mutex
	pieces     []piece
	bytes      int
	mutedUntil time.Time
}

// mute keeps the far end from reading for a while.
func (p *pipe) mute(d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mutedUntil = time.Now().Add(max(d, time.Until(p.mutedUntil)))
}

func (p *pipe) muteLeft() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Until(p.mutedUntil)
}

func newPipe(l link) *pipe {
	return &pipe{link: l, grew: make(chan struct{}, 1), eased: make(chan struct{}, 1)}
}

// put adds a piece and waits until there is room for another. It returns false if ctx ends the wait.
func (p *pipe) put(ctx context.Context, added piece) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pieces, p.bytes = append(p.pieces, added), p.bytes+added.cost()
	signal(p.grew)
	for p.bytes >= windowBytes {
		if !p.await(ctx, p.eased) {
			return false
		}
	}
	return true
}

// take waits for the oldest piece. It returns false if ctx ends the wait.
func (p *pipe) take(ctx context.Context) (piece, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.pieces) == 0 {
		if !p.await(ctx, p.grew) {
			return piece{}, false
		}
	}
	oldest := p.pieces[0]
	p.pieces[0] = piece{}
	p.pieces, p.bytes = p.pieces[1:], p.bytes-oldest.cost()
	signal(p.eased)
	return oldest, true
}

// await lets go of the lock while it waits.
func (p *pipe) await(ctx context.Context, change <-chan struct{}) bool {
	p.mu.Unlock()
	defer p.mu.Lock()
	select {
	case <-change:
		return true
	case <-ctx.Done():
		return false
	}
}

func signal(change chan<- struct{}) {
	select {
	case change <- struct{}{}:
	default:
	}
}
