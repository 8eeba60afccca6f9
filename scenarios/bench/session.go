package bench

import (
	"fmt"
	"os"
	"time"
)

// session is what the suites of one run share.
type session struct {
	Options
	// dir is for scratch files, and is removed at the end.
	dir     string
	started time.Time
}

func newSession(options Options) (*session, error) {
	dir, err := os.MkdirTemp("", "brokerlab-bench-")
	return &session{Options: options.withDefaults(), dir: dir, started: time.Now()}, err
}

func (s *session) progress(format string, args ...any) {
	fmt.Fprintf(s.Progress, "%4.0fs %s\n", time.Since(s.started).Seconds(), fmt.Sprintf(format, args...))
}

func (s *session) closeClusters() error { return nil }

func (s *session) describeContenders() []Contender { return nil }
