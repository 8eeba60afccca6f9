package tcp

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/brokerlab/brokerlab/internal/direct"
)

// maxStreak is how many reads in a row may find bytes before one is an ordinary call. That wakes the runtime's
// monitor, without which a peer that never pauses would keep the other sockets from being polled.
const maxStreak = 32

// reading is the read under way. It lives in the stream, and attempt is bound once, so that Read allocates nothing.
type reading struct {
	attempt func(fd uintptr) bool
	into    []byte
	got     int
	failure error
	streak  int
}

func (s *stream) Read(p []byte) (int, error) {
	r := &s.reading
	if r.streak++; r.streak > maxStreak || len(p) == 0 {
		r.streak = 0
		return s.conn.Read(p)
	}
	r.into = p
	err := s.raw.Read(r.attempt)
	r.into = nil
	switch {
	case err != nil:
		return 0, err
	case r.failure != nil:
		return 0, os.NewSyscallError("read", r.failure)
	case r.got == 0:
		return 0, io.EOF
	}
	return r.got, nil
}

// try reports false if there is nothing to read yet.
func (r *reading) try(fd uintptr) bool {
	for {
		r.got, r.failure = direct.Read(int(fd), r.into)
		if errors.Is(r.failure, unix.EAGAIN) {
			r.streak = 0
			return false
		}
		if !errors.Is(r.failure, unix.EINTR) {
			return true
		}
	}
}
