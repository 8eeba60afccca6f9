package observe

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/brokerlab/brokerlab/net/security"
)

const (
	sampleEvery = time.Second
	// The rest after each poll bounds the load that eager readers can put on the brokers.
	baseRest       = 20 * time.Millisecond
	restPerReplica = 30 * time.Microsecond
)

// ErrClosed means that the observer has stopped.
var ErrClosed = errors.New("the console is closing")

// Options says how to reach a cluster.
type Options struct {
	// Bootstrap has the addresses of one or more brokers. They tell of the rest.
	Bootstrap []string
	// Security is nil for plain text.
	Security *security.Client
	// Dial, if set, makes every connection.
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)
	// Informant, if set, names the broker to prefer among those whose metadata is the newest.
	Informant func() (id int32, ok bool)
}

// Observer polls each second, and whenever it is asked. It is safe for concurrent use.
type Observer struct {
	options Options
	meter   meter
	stop    context.CancelFunc
	stopped chan struct{}
	// next is the poll that has yet to begin, and wanted says that somebody waits for it.
	next   atomic.Pointer[round]
	wanted chan struct{}
}

// round is one poll. Its state is set before done is closed.
type round struct {
	done  chan struct{}
	state *State
}

// Start begins to poll. The cluster need not be up yet.
func Start(options Options) *Observer {
	ctx, stop := context.WithCancel(context.Background())
	o := &Observer{options: options, stop: stop, stopped: make(chan struct{}), wanted: make(chan struct{}, 1)}
	o.next.Store(&round{done: make(chan struct{})})
	go o.run(ctx)
	return o
}

// Close stops polling and closes every connection. It may be called again.
func (o *Observer) Close() {
	o.stop()
	<-o.stopped
}

func (o *Observer) run(ctx context.Context) {
	defer close(o.stopped)
	p := newPoller(ctx, o.options, &o.meter)
	defer p.lines.close()
	ticker := time.NewTicker(sampleEvery)
	defer ticker.Stop()
	for due := true; ; {
		r := o.next.Swap(&round{done: make(chan struct{})})
		if r.state = p.poll(); ctx.Err() != nil {
			return // A poll that was cut short would blame the brokers.
		}
		if due {
			o.meter.sample(r.state)
		}
		close(r.done)
		select {
		case <-time.After(baseRest + time.Duration(r.state.replicas())*restPerReplica):
		case <-ctx.Done():
		}
		select {
		case <-ticker.C:
			due = true
		case <-o.wanted:
			due = false
		case <-ctx.Done():
		}
	}
}

// State returns what a poll saw that began after this call. Callers share polls.
func (o *Observer) State(ctx context.Context) (*State, error) {
	r := o.next.Load()
	select {
	case o.wanted <- struct{}{}:
	default:
	}
	select {
	case <-r.done:
		return r.state, nil
	case <-o.stopped:
		return nil, ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Await polls until a state is as wanted. With an error it returns the last state that it saw, if any.
func (o *Observer) Await(ctx context.Context, wanted func(*State) bool) (last *State, err error) {
	for {
		state, err := o.State(ctx)
		if err != nil {
			return last, err
		}
		if last = state; wanted(state) {
			return state, nil
		}
	}
}

// Throughput returns the samples of one topic, or of the whole cluster if topic is empty.
func (o *Observer) Throughput(topic string) Throughput { return o.meter.throughput(topic) }

// Connect returns a client, which the caller closes, whose one seed is a broker that answered the poll.
// Its requests end with ctx, even in the middle of a handshake.
func (o *Observer) Connect(ctx context.Context, state *State, broker int32) (*kgo.Client, error) {
	addr, found := state.routes[broker]
	if !found {
		return nil, errSilent
	}
	return o.options.connect(ctx, addr)
}

var spokenVersions = sync.OnceValue(func() *kversion.Versions {
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(int16(kmsg.OffsetFetch), 9) // Later ones give no topic's name.
	return versions
})

func (o Options) connect(ctx context.Context, addr string) (*kgo.Client, error) {
	options := []kgo.Opt{kgo.WithContext(ctx), kgo.SeedBrokers(addr), kgo.ClientID("brokerlab-console"), kgo.DisableClientMetrics(), kgo.MaxVersions(spokenVersions())}
	return kgo.NewClient(append(options, o.Security.Options(o.Dial)...)...)
}
