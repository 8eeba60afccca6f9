package bench

import (
	"fmt"
	"time"

	"github.com/brokerlab/brokerlab/cluster/launch"
	"github.com/brokerlab/brokerlab/internal/scratch"
)

// session is what the suites of one run share.
type session struct {
	Options
	// dir is for scratch files, and is removed at the end.
	dir     string
	started time.Time
	found   []launch.Program
	// warm holds each contender's cluster, by its number of nodes.
	warm      map[int][]*cluster
	removeDir func() error
}

func newSession(options Options) (*session, error) {
	programs, err := options.findPrograms()
	if err != nil {
		return nil, err
	}
	dir, removeDir, err := scratch.Dir("brokerlab-bench-")
	return &session{Options: options.withDefaults(), dir: dir, removeDir: removeDir, started: time.Now(), found: programs, warm: map[int][]*cluster{}}, err
}

func (s *session) progress(format string, args ...any) {
	fmt.Fprintf(s.Progress, "%4.0fs %s\n", time.Since(s.started).Seconds(), fmt.Sprintf(format, args...))
}
