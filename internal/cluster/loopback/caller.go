package loopback

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

const (
	labClientID = "brokerlab"
	// recheckInterval is how often a caller tries again, and looks whether its request is still with the right broker.
	recheckInterval = 10 * time.Millisecond
	// fetchByNameVersion is the last Fetch that takes a topic's name.
	fetchByNameVersion = 12
)

// caller makes the lab's own requests, one at a time. It goes past the proxy, so no fault on links meets them. It
// learns whom to ask from the controllers' events, since a client's metadata and backoffs lag behind a failover.
type caller struct {
	cluster  *Cluster
	clientID string
	clients  map[int32]*kgo.Client
}

func (c *Cluster) newCaller(clientID string) *caller {
	return &caller{cluster: c, clientID: clientID, clients: map[int32]*kgo.Client{}}
}

func (l *caller) close() {
	for _, client := range l.clients {
		client.Close()
	}
}

func (l *caller) clientOf(broker Node) (*kgo.Client, error) {
	if client := l.clients[broker.ID]; client != nil {
		return client, nil
	}
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.Fetch.Int16(), fetchByNameVersion)
	client, err := kgo.NewClient(kgo.SeedBrokers(broker.Addr), kgo.Dialer(l.cluster.Dial), kgo.ClientID(l.clientID),
		kgo.MaxVersions(versions), kgo.DisableClientMetrics())
	if err == nil {
		l.clients[broker.ID] = client
	}
	return client, err
}

// route returns the broker that a request belongs with at present, or else why there is none.
type route func() (Node, error)

func (l *caller) toBroker(id int32) route {
	return func() (Node, error) {
		nodes := l.cluster.Nodes()
		i := slices.IndexFunc(nodes, func(n Node) bool { return n.Broker && n.ID == id })
		switch {
		case i < 0:
			return Node{}, fmt.Errorf("there is no broker %d", id)
		case nodes[i].State != Running:
			return Node{}, notYet("%s is %s", nodes[i].Name, nodes[i].State)
		}
		return nodes[i], nil
	}
}

func (l *caller) toAnyBroker() (Node, error) {
	id, ok := l.cluster.Informant()
	if !ok {
		return Node{}, notYet("no broker serves")
	}
	return l.toBroker(id)()
}

// ask sends a request once. It gives up when the route changes, since a paused or powerless broker never answers.
func ask[Response kmsg.Response](ctx context.Context, l *caller, to route, req kmsg.Request) (none Response, err error) {
	broker, err := to()
	if err != nil {
		return none, err
	}
	client, err := l.clientOf(broker)
	if err != nil {
		return none, err
	}
	asking, giveUp := context.WithCancel(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		defer giveUp()
		for pause(asking, recheckInterval) {
			if now, err := to(); err != nil || now.ID != broker.ID {
				return
			}
		}
	}()
	resp, err := client.SeedBrokers()[0].Request(asking, req)
	giveUp()
	<-watched
	if err != nil {
		return none, notYet("%s left %s %w", broker.Name, kmsg.NameForKey(req.Key()), errUnanswered)
	}
	return resp.(Response), nil
}

// errUnanswered marks a request that may or may not have taken effect.
var errUnanswered = errors.New("unanswered")

// passing is trouble that may end by itself.
type passing struct{ error }

func (p passing) Unwrap() error { return p.error }

func notYet(format string, args ...any) error { return passing{fmt.Errorf(format, args...)} }

func isPassing(err error) bool {
	_, ok := errors.AsType[passing](err)
	return ok
}

// refusal is the error of an answer's code, in the broker's own words if it gave any. It is passing if Kafka's
// clients would try again.
func refusal(code int16, message *string) error {
	kind := kerr.TypedErrorForCode(code)
	if kind == nil {
		return nil
	}
	var err error = kind
	if message != nil && *message != "" {
		err = wordedRefusal{kind, *message}
	}
	if kind.Retriable {
		return passing{err}
	}
	return err
}

type wordedRefusal struct {
	kind  *kerr.Error
	words string
}

func (w wordedRefusal) Error() string { return w.kind.Message + ": " + w.words }
func (w wordedRefusal) Unwrap() error { return w.kind }

// persist repeats an attempt for as long as its trouble is passing. If ctx ends that, the error tells the last trouble.
func (l *caller) persist(ctx context.Context, attempt func() error) error {
	var last error
	for {
		err := attempt()
		if err != nil && l.cluster.ctx.Err() != nil {
			return ErrClosed
		}
		if !isPassing(err) {
			return err
		}
		// An attempt that ctx cut short says nothing of the cluster.
		if last == nil || ctx.Err() == nil {
			last = err
		}
		if !pause(ctx, recheckInterval) {
			return fmt.Errorf("%w: %v", ctx.Err(), last)
		}
	}
}

// pause returns false if ctx ends the wait.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
