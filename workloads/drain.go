package workloads

import (
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
	"github.com/brokerlab/brokerlab/workloads/internal/consumer"
)

// End is where a partition's sentinel stands.
type End struct {
	Topic     string
	Partition int32
	// Offset is -1 if the sentinel could not be written.
	Offset int64

	// leaderEpoch is the one in which the sentinel was written. A position from before it may be in a log since cut.
	leaderEpoch int32
	// id is the sentinel's record id.
	id string
}

func (e End) partition() event.TopicPartition {
	return event.TopicPartition{Topic: e.Topic, Partition: e.Partition}
}

// placesOf gives the index of each partition's end.
func placesOf(ends []End) map[event.TopicPartition]int {
	places := make(map[event.TopicPartition]int, len(ends))
	for i, end := range ends {
		places[end.partition()] = i
	}
	return places
}

// grace is what Patience allows on top of the longest timeout.
const grace = time.Minute

// Patience is how long the end of a run waits for progress before it takes the cluster to be stuck: the longest
// timeout of the cluster and its clients, plus a minute.
func Patience(clusterConfig map[string]string, clients []history.Client) time.Duration {
	longest := longestOf(settings.Broker.Values(clusterConfig),
		"broker.session.timeout.ms", "replica.lag.time.max.ms", "replica.socket.timeout.ms", "request.timeout.ms")
	longest = max(longest, settings.Producer.Values(SentinelConfig()).Millis("delivery.timeout.ms"))
	for _, c := range clients {
		longest = max(longest, settings.Producer.Values(c.Config).Millis("transaction.timeout.ms"))
		if c.Role == history.RoleConsumer {
			longest = max(longest, longestOf(settings.Consumer.Values(c.Config), "request.timeout.ms", "fetch.max.wait.ms",
				"socket.connection.setup.timeout.max.ms", "reconnect.backoff.ms", "reconnect.backoff.max.ms",
				"retry.backoff.max.ms"))
		}
		if c.Group != "" {
			longest = max(longest, settings.Broker.Values(clusterConfig).Millis("group.consumer.session.timeout.ms"),
				longestOf(settings.Consumer.Values(c.Config), "session.timeout.ms", "max.poll.interval.ms", "auto.commit.interval.ms"))
		}
	}
	return longest + grace
}

func longestOf(v settings.Values, names ...string) (longest time.Duration) {
	for _, name := range names {
		longest = max(longest, v.Millis(name))
	}
	return longest
}

// drain watches a client on its way to the ends, and records for each whether it got there. Before begin, it only
// keeps each partition's last error.
type drain struct {
	env *Env
	// group is set if it is a group that is watched.
	group  string
	errors map[event.TopicPartition]error
	// left has the ends that are yet to be reached, and order their partitions, among some that no longer are.
	left     map[event.TopicPartition]End
	order    []event.TopicPartition
	courses  map[event.TopicPartition]course
	patience time.Duration
	stuck    *host.Alarm
	done     func()
}

func newDrain(env *Env) drain {
	return drain{env: env, errors: map[event.TopicPartition]error{}, courses: map[event.TopicPartition]course{}}
}

// begin starts the wait. It calls done in a later turn.
func (d *drain) begin(ends []End, patience time.Duration, done func()) {
	d.left = make(map[event.TopicPartition]End, len(ends))
	for _, end := range ends {
		if end.Offset >= 0 {
			d.left[end.partition()], d.order = end, append(d.order, end.partition())
		}
	}
	d.patience, d.done = patience, done
	d.stuck = host.NewAlarm(d.env.Host, d.finish)
	d.resume()
}

// remaining yields the ends that are left, in their order.
func (d *drain) remaining(yield func(End) bool) {
	if len(d.order) > 2*len(d.left) {
		d.order = slices.DeleteFunc(d.order, func(tp event.TopicPartition) bool { _, isLeft := d.left[tp]; return !isLeft })
	}
	for _, tp := range d.order {
		if end, isLeft := d.left[tp]; isLeft && !yield(end) {
			return
		}
	}
}

func (d *drain) noteError(tp event.TopicPartition, err error) { d.errors[tp] = err }

// maxRewinds is how often a reader may go back before it counts as going in circles, which a damaged offset can cause.
// A group's offset goes back only when a commit is lost or expires, and each such circle can take minutes.
const maxRewinds, maxGroupRewinds = 20, 3

// course is how a reader has moved through a partition since the drain began.
type course struct {
	offset  int64
	rewinds int
}

// noteMove counts a reader's move to an offset as progress, unless it is going in circles.
func (d *drain) noteMove(tp event.TopicPartition, offset int64) {
	c, moved := d.courses[tp]
	if moved && offset <= c.offset {
		c.rewinds++
	}
	if c.offset = offset; len(d.left) > 0 {
		d.courses[tp] = c
	}
	if c.rewinds <= maxGroupRewinds || d.group == "" && c.rewinds <= maxRewinds {
		d.noteProgress(tp)
	}
}

func (d *drain) noteProgress(tp event.TopicPartition) {
	delete(d.errors, tp)
	if _, isLeft := d.left[tp]; isLeft {
		d.stuck.Set(d.patience)
	}
}

// suspend stops the clock while the client is busy, or for good.
func (d *drain) suspend() {
	if d.stuck != nil {
		d.stuck.Clear()
	}
}

func (d *drain) resume() {
	if len(d.left) == 0 {
		d.stuck.Set(0)
	} else {
		d.stuck.SetIfSooner(d.patience)
	}
}

// reach records that the client has got to each end for which reached holds.
func (d *drain) reach(reached func(End) bool) {
	if d.done == nil {
		return
	}
	for end := range d.remaining {
		if reached(end) {
			d.arrive(end.partition())
		}
	}
	d.resume()
}

// arrive records that the client has got to a partition's end, if that was left.
func (d *drain) arrive(tp event.TopicPartition) {
	if _, isLeft := d.left[tp]; isLeft {
		delete(d.left, tp)
		d.env.record(history.Entry{Type: history.OK, Op: history.OpDrain, Group: d.group, Topic: tp.Topic, Partition: tp.Partition})
	}
}

// settle reaches each end that a consumer's position has passed. Passed, if not nil, hears of each first, and may refuse it.
func (d *drain) settle(c *consumer.Consumer, passed func(End) bool) {
	d.reach(func(end End) bool {
		offset, leaderEpoch, ok := c.Position(end.partition())
		return ok && offset > end.Offset && leaderEpoch >= end.leaderEpoch && (passed == nil || passed(end))
	})
}

// finish fails the ends that are left, if any.
func (d *drain) finish() {
	for end := range d.remaining {
		reason := fmt.Sprintf("no progress for %v", d.patience)
		if err := d.errors[end.partition()]; err != nil {
			reason += ": " + client.Reason(err)
		}
		d.env.record(history.Entry{
			Type: history.Fail, Op: history.OpDrain, Group: d.group, Topic: end.Topic, Partition: end.Partition, Reason: reason,
		})
	}
	done := d.done
	d.left, d.done = nil, nil
	done()
}
