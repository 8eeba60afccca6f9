package replica

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/broker/internal/configs"
)

const (
	leaderRate   = "leader.replication.throttled.rate"
	followerRate = "follower.replication.throttled.rate"
)

// quota measures a rate of bytes over a few recent windows, as Kafka's replication quotas do (KIP-73). After a
// quiet time it lets through, in one burst, what all but one of the windows allow.
//
// For example, at 1 MB/s with 11 windows of 1 s, the first 10 MB pass at once. The rate is exceeded only above that.
type quota struct {
	settings *configs.View
	// rate names the setting that holds the bytes a second. While it is not set there is no limit.
	rate string
	// samples are the windows in which bytes were recorded, oldest first.
	samples []sample
}

type sample struct {
	began time.Duration
	bytes int64
}

func (q *quota) window() time.Duration {
	return time.Duration(q.settings.Int("replication.quota.window.size.seconds")) * time.Second
}

func (q *quota) windows() int { return q.settings.Int("replication.quota.window.num") }

func (q *quota) record(now time.Duration, bytes int) {
	q.forget(now)
	if n := len(q.samples); n == 0 || now-q.samples[n-1].began >= q.window() {
		q.samples = append(q.samples, sample{began: now})
	}
	q.samples[len(q.samples)-1].bytes += int64(bytes)
}

func (q *quota) forget(now time.Duration) {
	q.samples = slices.DeleteFunc(q.samples, func(s sample) bool { return int((now-s.began)/q.window()) >= q.windows() })
}

func (q *quota) isExceeded(now time.Duration) bool {
	if q.forget(now); len(q.samples) == 0 || !q.settings.IsSet(q.rate) {
		return false
	}
	var bytes int64
	for _, s := range q.samples {
		bytes += s.bytes
	}
	elapsed := now - q.samples[0].began
	missingWindows := max(0, q.windows()-1-int(elapsed/q.window()))
	return float64(bytes) > q.settings.Float(q.rate)*(elapsed.Seconds()+float64(missingWindows)*q.window().Seconds())
}

// throttledSet is the partitions of a topic that a list of throttled replicas names on one broker.
type throttledSet struct {
	all        bool
	partitions map[int32]bool
}

// parseThrottled reads "*", or entries of the form partition:broker.
func parseThrottled(entries []string, broker int32) throttledSet {
	set := throttledSet{all: slices.Contains(entries, "*"), partitions: map[int32]bool{}}
	for _, entry := range entries {
		left, right, _ := strings.Cut(entry, ":")
		index, indexErr := strconv.ParseInt(left, 10, 32)
		id, idErr := strconv.ParseInt(right, 10, 32)
		if indexErr == nil && idErr == nil && int32(id) == broker {
			set.partitions[int32(index)] = true
		}
	}
	return set
}

func (s throttledSet) has(index int32) bool { return s.all || s.partitions[index] }

func (cp *cachedPartition) isThrottled() bool {
	return cp.session.isFollower() && cp.partition.config.throttledAsLeader.has(cp.key.index)
}

// isHeldBack reports whether the leader must send the follower no records for now.
func (cp *cachedPartition) isHeldBack() bool {
	m := cp.session.manager
	return cp.isThrottled() && cp.awaitsISR() && m.sendQuota.isExceeded(m.host.Now())
}

// chargeQuota counts what goes to replicas in the ISR too. They are never held back, so they leave less for the rest.
func (cp *cachedPartition) chargeQuota(bytes int) {
	if m := cp.session.manager; cp.isThrottled() {
		m.sendQuota.record(m.host.Now(), bytes)
	}
}

func (f *following) isThrottled() bool {
	return f.partition.config.throttledAsFollower.has(f.partition.name.Partition)
}

// isHeldBack reports whether the follower must leave the partition out of its fetches for now.
func (f *following) isHeldBack() bool {
	m := f.partition.manager
	return f.isThrottled() && !f.caughtUp && !f.partition.inISR && m.copyQuota.isExceeded(m.host.Now())
}

func (f *following) chargeQuota(bytes int) {
	if m := f.partition.manager; bytes > 0 && f.isThrottled() {
		m.copyQuota.record(m.host.Now(), bytes)
	}
}
