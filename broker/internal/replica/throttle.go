package replica

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/broker/internal/quota"

	"github.com/brokerlab/brokerlab/broker/internal/configs"
)

const (
	leaderRate   = "leader.replication.throttled.rate"
	followerRate = "follower.replication.throttled.rate"
)

// replicationQuota bounds the bytes of throttled replicas (KIP-73).
type replicationQuota struct {
	settings *configs.View
	// limit names the setting that holds the bytes a second. While it is not set there is no limit.
	limit string
	rate  quota.Rate
}

func (q *replicationQuota) windows() quota.Windows {
	return quota.Windows{
		Count: q.settings.Int("replication.quota.window.num"), Length: time.Duration(q.settings.Int("replication.quota.window.size.seconds")) * time.Second,
	}
}

func (q *replicationQuota) record(now time.Duration, bytes int) {
	q.rate.Record(now, q.windows(), float64(bytes))
}

func (q *replicationQuota) isExceeded(now time.Duration) bool {
	return q.settings.IsSet(q.limit) && q.rate.Excess(now, q.windows(), q.settings.Float(q.limit)) > 0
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
