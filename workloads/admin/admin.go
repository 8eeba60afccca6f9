// Package admin is the lab's administrator: the requests with which it creates topics, moves partitions and leaders,
// acts on groups and reads topics back. It is deterministic, so the same code serves the simulator and live clusters.
//
// An administrator's jobs are sequences: ask, wait, look, ask again. So each runs as a coroutine of its host's turns,
// and reads as plain blocking code:
//
//	admin.Run(env, func(a *admin.Client) error {
//		return a.Persist(func() error { return a.Reassign(partition, replicas) })
//	}, done)
//
// Most methods make one attempt. Trouble that may pass, such as a broker that is down, is marked as such, and
// [Client.Persist] tries again for as long as it is.
package admin

import (
	"cmp"
	"fmt"
	"iter"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

const (
	// recheckInterval is how often a client tries again, and looks whether its request is still with the right broker.
	recheckInterval = 10 * time.Millisecond
	// refusedInterval follows an attempt that took a request, so that a refusal which lasts does not flood the cluster.
	refusedInterval = 50 * time.Millisecond
)

// Directory tells whom to ask. The lab knows that from the controllers, sooner than a client's metadata would.
type Directory interface {
	// Addr is where a broker serves now, or else why it does not.
	Addr(broker int32) (string, error)
	// Informants lists the brokers whose metadata is most likely to be current.
	Informants() []int32
	// Partition is a partition as the controller has it.
	Partition(event.TopicPartition) (state event.PartitionChanged, exists bool)
	// OffsetsPartition is the one whose leader coordinates a group.
	OffsetsPartition(group string) event.TopicPartition
}

// Env is where a job runs.
type Env struct {
	Host host.Host
	// Post runs fn as a turn of Host, after those posted earlier. Each answer passes through it, so that the job
	// finds in Directory whatever the cluster reported before it answered.
	Post      func(fn func())
	Directory Directory
	ClientID  string
}

// Client is one job. Its work may call any method. Other code may call only Wake and Cancel.
type Client struct {
	Env
	connections *client.Client
	alarm       *host.Alarm
	resume      func()
	yield       func(struct{}) bool
	running     bool
	// cancelled is why every wait fails from now on.
	cancelled error
	// asked counts the requests that were sent, and unanswered those that may have had an effect without saying so.
	asked, unanswered int
}

// Run begins a job in a later turn, and gives done what work returns. A job must end or be cancelled.
func Run(env Env, work func(*Client) error, done func(error)) *Client {
	a := &Client{Env: env}
	var result error
	next, _ := iter.Pull(func(yield func(struct{}) bool) {
		a.yield = yield
		if result = a.cancelled; result == nil {
			result = work(a)
		}
	})
	a.resume = func() {
		if a.running || next == nil {
			return
		}
		a.running = true
		_, waits := next()
		if a.running = false; !waits {
			next = nil
			a.alarm.Stop()
			a.connections.Close()
			done(result)
		}
	}
	a.alarm, a.connections = host.NewAlarm(env.Host, a.resume), client.NewDirect(env.Host, env.ClientID, a.Wake)
	a.Wake()
	return a
}

// Wake has the job look again at whatever it waits for, in a later turn.
func (a *Client) Wake() { a.alarm.SetIfSooner(0) }

// Cancel makes every wait of the job fail with cause. Unless the job itself calls it, the job has ended on return.
func (a *Client) Cancel(cause error) {
	a.cancelled = cmp.Or(a.cancelled, cause)
	a.resume()
}

// Asked counts the requests that have been sent.
func (a *Client) Asked() int { return a.asked }

// Unanswered counts the requests that were given up on, and so can still arrive.
func (a *Client) Unanswered() int { return a.unanswered }

// wait returns after d at the latest.
func (a *Client) wait(d time.Duration) error {
	if a.cancelled == nil {
		a.alarm.SetIfSooner(d)
		a.yield(struct{}{})
	}
	return a.cancelled
}

// Sleep returns after d.
func (a *Client) Sleep(d time.Duration) error {
	for until := a.Host.Now() + d; a.Host.Now() < until; {
		if err := a.wait(until - a.Host.Now()); err != nil {
			return err
		}
	}
	return a.cancelled
}

// Persist repeats an attempt for as long as its trouble is passing. If the job is cancelled, the error also tells the
// last trouble. An attempt that sent nothing is repeated at the next Wake.
func (a *Client) Persist(attempt func() error) error {
	var last error
	for {
		asked := a.asked
		err := attempt()
		switch {
		case err == nil:
			return nil
		case a.cancelled == nil && !isPassing(err):
			return err
		case a.cancelled != nil && last == nil:
			return err
		case a.cancelled != nil: // An attempt that was cut short says nothing of the cluster.
		case a.asked == asked:
			last, _ = err, a.wait(recheckInterval)
		default:
			last, _ = err, a.Sleep(refusedInterval)
		}
		if a.cancelled != nil {
			return fmt.Errorf("%w: %v", a.cancelled, last)
		}
	}
}

// Await begins something that takes a callback, and returns once that has been called.
func (a *Client) Await(begin func(done func())) error {
	ended := false
	begin(func() {
		ended = true
		a.Wake()
	})
	for !ended && a.wait(time.Hour) == nil {
	}
	return a.cancelled
}
