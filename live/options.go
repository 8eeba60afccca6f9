package live

import (
	"cmp"
	"syscall"
	"time"

	"github.com/brokerlab/brokerlab/net/tcp"
	"github.com/brokerlab/brokerlab/net/transport"
)

// Options sets a machine's transport and limits. A zero field takes its default.
type Options struct {
	// Transport carries the connections. The default is TCP.
	Transport transport.Transport
	// MaxOpenFiles is the size of the descriptor cache: 4,096, or a quarter of the process's limit if that is less.
	MaxOpenFiles int
	// MaxConnections is how many accepted connections may be open: 50,000, or half of the process's limit on
	// descriptors if that is less. Further ones are reset.
	MaxConnections int
	// MaxUnreadBytes is the memory, 256 MiB, for large frames that accepted connections have yet to deliver. Once it
	// is used up, such frames are read one at a time.
	MaxUnreadBytes int
	// MaxUnsentBytes is the memory, 256 MiB, for frames that the peers of accepted connections have yet to take.
	// Past it, the connections that have been behind for longest are reset.
	MaxUnsentBytes int
	// StallTimeout, 30 s, is how long a TLS handshake may take, how long a closed connection may take to send what was queued,
	// and how long a frame may take to arrive while others wait for its memory.
	StallTimeout time.Duration
	// SkipFsync makes syncs complete without fsync(2), for data that need not outlive the computer. PowerLoss still
	// drops what was never synced.
	SkipFsync bool
	// Clock, if set, takes the place of the real monotonic clock. The wall clock stays real.
	Clock *ElasticClock
}

func (o Options) withDefaults() Options {
	if o.Transport == nil {
		o.Transport = tcp.Transport{}
	}
	descriptors := syscall.Rlimit{Cur: 1024}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &descriptors) // It fails only on a bad argument.
	o.MaxOpenFiles = cmp.Or(o.MaxOpenFiles, int(min(4096, descriptors.Cur/4)))
	o.MaxConnections = cmp.Or(o.MaxConnections, int(min(50_000, descriptors.Cur/2)))
	o.MaxUnreadBytes = cmp.Or(o.MaxUnreadBytes, 256<<20)
	o.MaxUnsentBytes = cmp.Or(o.MaxUnsentBytes, 256<<20)
	o.StallTimeout = cmp.Or(o.StallTimeout, 30*time.Second)
	return o
}
