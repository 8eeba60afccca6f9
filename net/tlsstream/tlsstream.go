// Package tlsstream is TLS over any stream of a transport.
//
// A stream's Write never waits for the peer, and crypto/tls knows only writes that do. So records are sealed into memory, and
// their plain bytes count as sent once the records have left. Ranges of files are read in, which sendfile spares a plain stream.
package tlsstream

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brokerlab/brokerlab/net/transport"
)

// stepBytes is how much is sealed at a time, and so bounds the memory that a slow peer holds.
const stepBytes = 128 << 10

var buffers = sync.Pool{New: func() any { return new(make([]byte, 0, stepBytes+stepBytes/8)) }}

// Stream implements transport.Stream, once Handshake has succeeded.
type Stream struct {
	transport.Stream
	conn        *tls.Conn
	established atomic.Bool
	// sealedBytes, which belongs to the writer, is how much of what it will offer next is in records already.
	sealedBytes int

	mu sync.Mutex
	// records, unless it is nil, holds what has been sealed, of which sentBytes have left.
	records   *[]byte
	sentBytes int
}

// Over takes a stream over, as the server if it was accepted.
func Over(inner transport.Stream, config *tls.Config, accepted bool) *Stream {
	s := &Stream{Stream: inner}
	if accepted {
		s.conn = tls.Server(underside{s: s}, config)
	} else {
		s.conn = tls.Client(underside{s: s}, config)
	}
	return s
}

// Handshake ends the stream if ctx ends first.
func (s *Stream) Handshake(ctx context.Context) error {
	err := s.conn.HandshakeContext(ctx)
	s.established.Store(err == nil)
	return err
}

// PeerCertificate is nil if the peer has shown none.
func (s *Stream) PeerCertificate() *x509.Certificate {
	if chain := s.conn.ConnectionState().PeerCertificates; len(chain) > 0 {
		return chain[0]
	}
	return nil
}

func (s *Stream) Read(p []byte) (int, error) { return s.conn.Read(p) }

// Write must be offered again the bytes that it did not take.
func (s *Stream) Write(pieces []transport.Piece) (sent int, err error) {
	plain := buffers.Get().(*[]byte)
	defer buffers.Put(plain)
	for rest := (reader{pieces: pieces}); ; {
		if drained, err := s.drain(); !drained {
			return sent, err
		}
		rest.skip(s.sealedBytes)
		sent, s.sealedBytes = sent+s.sealedBytes, 0
		step, err := rest.peek((*plain)[:0])
		if len(step) == 0 || err != nil {
			return sent, err
		}
		if s.sealedBytes, err = s.conn.Write(step); err != nil {
			return sent, err
		}
	}
}

// drain sends what it can of the records, and reports whether that was all.
func (s *Stream) drain() (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.records == nil {
		return true, nil
	}
	n, err := s.Stream.Write([]transport.Piece{{Bytes: (*s.records)[s.sentBytes:]}})
	if s.sentBytes += n; err != nil || s.sentBytes < len(*s.records) {
		return false, err
	}
	buffers.Put(s.records)
	s.records, s.sentBytes = nil, 0
	return true, nil
}

// Close says goodbye unless records wait, when a writer may be holding the stream.
func (s *Stream) Close() {
	s.mu.Lock()
	isDrained := s.records == nil
	s.mu.Unlock()
	if isDrained && s.established.Load() && s.conn.CloseWrite() == nil {
		_, _ = s.drain() // The close that follows says as much.
	}
	s.Stream.Close()
}

// underside is the stream as crypto/tls sees it, which never asks for an address.
type underside struct {
	net.Conn
	s *Stream
}

func (u underside) Read(p []byte) (int, error)     { return u.s.Stream.Read(p) }
func (underside) SetWriteDeadline(time.Time) error { return nil }

func (u underside) Close() error {
	u.s.Stream.Close()
	return nil
}

// Write waits for the peer only during the handshake.
func (u underside) Write(p []byte) (int, error) {
	s := u.s
	s.mu.Lock()
	if s.records == nil {
		s.records = buffers.Get().(*[]byte)
		*s.records = (*s.records)[:0]
	}
	*s.records = append(*s.records, p...)
	s.mu.Unlock()
	for !s.established.Load() {
		if drained, err := s.drain(); drained || err != nil {
			return len(p), err
		}
		if err := s.AwaitRoom(); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// reader is a place in some pieces, which it leaves as they are.
type reader struct {
	pieces []transport.Piece
	offset int
}

func (r *reader) skip(n int) {
	for r.offset += n; len(r.pieces) > 0 && r.offset >= r.pieces[0].Len(); r.pieces = r.pieces[1:] {
		r.offset -= r.pieces[0].Len()
	}
}

// peek appends the next stepBytes, or as many as there are.
func (r *reader) peek(dst []byte) ([]byte, error) {
	for i, from := 0, r.offset; i < len(r.pieces) && len(dst) < stepBytes; i, from = i+1, 0 {
		p, start := r.pieces[i], len(dst)
		dst = dst[:min(stepBytes, start+p.Len()-from)]
		if p.File == nil {
			copy(dst[start:], p.Bytes[from:])
		} else if err := readAt(p.File, dst[start:], p.Offset+int64(from)); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

func readAt(file transport.File, p []byte, offset int64) error {
	fd, err := file.Borrow()
	if err != nil {
		return err
	}
	defer file.Return()
	n, err := unix.Pread(fd, p, offset)
	if err == nil && n < len(p) {
		return io.ErrUnexpectedEOF
	}
	return err
}
