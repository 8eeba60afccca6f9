package admin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

// requestTimeout matters only where the directory does not learn that a broker has gone silent.
const requestTimeout = 15 * time.Second

// ErrNotFound marks a partition, a group or a member that does not exist at present.
var ErrNotFound = errors.New("nobody to act on")

// passing is trouble that may end by itself.
type passing struct{ error }

func (p passing) Unwrap() error { return p.error }

// Passing marks an error as one after which Persist tries again. It leaves nil as it is.
func Passing(err error) error {
	if err == nil {
		return nil
	}
	return passing{err}
}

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

// route returns the brokers that can take a request at present, or else why there are none.
type route func() ([]int32, error)

func (a *Client) toBroker(id int32) route {
	return func() ([]int32, error) {
		_, err := a.Directory.Addr(id)
		return []int32{id}, Passing(err)
	}
}

func (a *Client) toAnyBroker() ([]int32, error) {
	if ids := a.Directory.Informants(); len(ids) > 0 {
		return ids, nil
	}
	return nil, notYet("no broker serves")
}

func (a *Client) toLeader(tp event.TopicPartition) route {
	return func() ([]int32, error) {
		state, err := a.Partition(tp)
		switch {
		case err != nil:
			return nil, err
		case state.Leader == event.NoLeader:
			return nil, notYet("%s has no leader", tp.Name())
		}
		return a.toBroker(state.Leader)()
	}
}

func (a *Client) toCoordinator(group string) route {
	return a.toLeader(a.Directory.OffsetsPartition(group))
}

// Partition is the controller's view of one. The error wraps ErrNotFound if it does not exist.
func (a *Client) Partition(tp event.TopicPartition) (event.PartitionChanged, error) {
	state, exists := a.Directory.Partition(tp)
	if !exists {
		return state, fmt.Errorf("%w: there is no partition %.300s", ErrNotFound, tp.Name())
	}
	return state, nil
}

// Partitions is the controller's view of a topic, by index. It is empty if there is no such topic.
func (a *Client) Partitions(topic string) (partitions []event.PartitionChanged) {
	for {
		p, ok := a.Directory.Partition(event.TopicPartition{Topic: topic, Partition: int32(len(partitions))})
		if !ok {
			return partitions
		}
		partitions = append(partitions, p)
	}
}

func ask[Response kmsg.Response](a *Client, to route, req kmsg.Request) (Response, error) {
	return askWithin[Response](a, to, req, requestTimeout)
}

// askWithin sends a request once. It gives up when the route changes, since a paused or powerless broker never
// answers. After each failure, a route with several brokers leads to the next.
func askWithin[Response kmsg.Response](a *Client, to route, req kmsg.Request, timeout time.Duration) (resp Response, err error) {
	brokers, err := to()
	if err = cmp.Or(a.cancelled, err); err != nil {
		return resp, err
	}
	id := brokers[a.unanswered%len(brokers)]
	addr, err := a.Directory.Addr(id)
	if err != nil {
		return resp, passing{err}
	}
	node, sent, ended := a.connections.Node(id, addr), false, false
	for losses := node.Losses(); ; {
		if !sent && node.Ready() {
			sent, a.asked = true, a.asked+1
			client.AskWithin(node, req, timeout, func(answer Response, failure error) {
				a.Post(func() {
					resp, err, ended = answer, failure, true
					a.resume()
				})
			})
		}
		if err := a.wait(recheckInterval); err != nil {
			a.unanswered++
			return resp, err
		}
		if ended && (err == nil || errors.Is(err, kerr.UnsupportedVersion)) {
			return resp, err
		}
		if now, gone := to(); ended || gone != nil || !slices.Contains(now, id) || node.Losses() != losses && !sent {
			node.Disconnect()
			a.unanswered++
			var none Response
			return none, notYet("broker-%d left %s unanswered", id, kmsg.NameForKey(req.Key()))
		}
	}
}
