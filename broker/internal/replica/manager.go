package replica

import (
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/configs"
	"github.com/brokerlab/brokerlab/broker/internal/log"
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/broker/internal/txn/verification"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/net/wire"
)

// Cluster is the broker's membership of its cluster.
type Cluster interface {
	// Image is the metadata as far as this broker has followed it.
	Image() *metadata.Image
	// Epoch is the broker epoch of this incarnation.
	Epoch() int64
	// IsRegistered is false while the image is of the time before this incarnation.
	IsRegistered() bool
	// AlterPartition fills in the version and the sender, and retries until a controller has judged each partition.
	AlterPartition(*kmsg.AlterPartitionRequest, func(*kmsg.AlterPartitionResponse))
}

// Manager holds a broker's partitions.
type Manager struct {
	host     host.Host
	broker   configs.Broker
	tuning   tuning
	cluster  Cluster
	store    *log.Store
	verifier *verification.Verifier
	// sendQuota bounds what throttled replicas send as leaders, and copyQuota what they take in as followers.
	sendQuota, copyQuota replicationQuota

	partitions map[event.TopicPartition]*Partition
	// sorted is nil, or else has the same partitions by name.
	sorted              []*Partition
	fetchers            map[int32]*fetcher
	sessions            map[int32]*session
	proposals           proposalQueue
	registered, stopped bool
	// coordinators hear when the leadership of their topic's partitions changes.
	coordinators map[string]func(*Partition)
	markerHooks  map[string]func(*Partition, batch.Batch)

	// Work that an operation made possible waits in these until runDeferred, so that no callback runs while a
	// partition is half changed, and so that one request that touches many partitions wakes a fetch once.
	leadershipChanges []*Partition
	finished          []*delayedProduce
	woken             []*session
	fetchDue          []*fetcher
	runningDeferred   bool
	// runDeferredSoon does that work after a turn that could not.
	runDeferredSoon *host.Alarm

	answerSpace []wire.FetchedPartition
}

// tuning is the settings that every fetch needs, parsed once. None of them is dynamic.
type tuning struct {
	lagTime            time.Duration
	fetchWait          time.Duration
	fetchBackoff       time.Duration
	socketTimeout      time.Duration
	fetchMinBytes      int32
	fetchPartitionSize int32
	fetchResponseSize  int32
	maxAnswerBytes     int
	maxSessions        int
	// selectsByRack is whether leaders send consumers to a follower in their rack.
	selectsByRack bool
}

// NewManager returns a manager with no partitions. Apply gives it some.
func NewManager(h host.Host, broker configs.Broker, cluster Cluster, store *log.Store) *Manager {
	values := broker.Settings
	m := &Manager{
		host: h, broker: broker, cluster: cluster, store: store,
		partitions:   map[event.TopicPartition]*Partition{},
		fetchers:     map[int32]*fetcher{},
		sessions:     map[int32]*session{},
		coordinators: map[string]func(*Partition){},
		markerHooks:  map[string]func(*Partition, batch.Batch){},
		tuning: tuning{
			lagTime:            values.Millis("replica.lag.time.max.ms"),
			fetchWait:          values.Millis("replica.fetch.wait.max.ms"),
			fetchBackoff:       values.Millis("replica.fetch.backoff.ms"),
			socketTimeout:      values.Millis("replica.socket.timeout.ms"),
			fetchMinBytes:      int32(values.Int("replica.fetch.min.bytes")),
			fetchPartitionSize: int32(values.Int("replica.fetch.max.bytes")),
			fetchResponseSize:  int32(values.Int("replica.fetch.response.max.bytes")),
			maxAnswerBytes:     values.Int("fetch.max.bytes"),
			maxSessions:        values.Int("max.incremental.fetch.session.cache.slots"),
			selectsByRack:      values.String("replica.selector.class") != "",
		},
	}
	m.sendQuota, m.copyQuota = replicationQuota{settings: values, limit: leaderRate}, replicationQuota{settings: values, limit: followerRate}
	m.verifier = verification.New(h, broker, cluster.Image)
	store.OnStartMoved(m.startMoved)
	m.runDeferredSoon = host.NewAlarm(h, m.runDeferred)
	host.Every(h, max(m.tuning.lagTime/2, time.Millisecond), m.dropLaggingFollowers)
	host.Every(h, sessionIdleLimit, func() {
		m.dropIdleSessions()
		m.dropIdleGuards()
	})
	return m
}

// keepUnknownLogsAsStrays runs on registering. The broker did not see these logs deleted, so it cannot tell one that was
// deleted while it was down from one that damaged metadata has forgotten.
func (m *Manager) keepUnknownLogsAsStrays() {
	for _, l := range m.store.Logs() {
		if !m.isAssigned(l) && m.partitions[l.Name()] == nil {
			m.store.KeepAsStray(l, "the cluster's metadata gives this broker no such partition")
		}
	}
}

func (m *Manager) isAssigned(l *log.Log) bool {
	topic, state := m.stateOf(l.Name())
	return state != nil && slices.Contains(state.Replicas, m.broker.ID) && l.TopicID() == topic.ID
}

// Apply brings the partitions that a change of metadata touched into line with the image.
func (m *Manager) Apply(delta metadata.Delta) {
	if m.stopped {
		return
	}
	if !m.registered && m.cluster.IsRegistered() {
		m.registered = true
		m.keepUnknownLogsAsStrays()
	}
	names := delta.Partitions
	if delta.All || delta.BrokerConfigs {
		names = m.everyKnownName()
	}
	parsed := topicConfigs{}
	for _, name := range names {
		m.refresh(name, parsed)
	}
	m.runDeferred()
}

// everyKnownName lists the partitions on the disk and those in the image. A name may come twice.
func (m *Manager) everyKnownName() []event.TopicPartition {
	var names []event.TopicPartition
	for _, l := range m.store.Logs() {
		names = append(names, l.Name())
	}
	for _, topic := range m.cluster.Image().Topics() {
		for _, state := range topic.Partitions {
			names = append(names, event.TopicPartition{Topic: topic.Name, Partition: state.Index})
		}
	}
	return names
}

func (m *Manager) refresh(name event.TopicPartition, parsed topicConfigs) {
	p := m.partitions[name]
	if p != nil && p.busy {
		p.refreshWhenIdle = true
		return
	}
	if !m.registered && !m.mayFollowUnregistered(name) {
		if p != nil {
			p.stopFollowing()
			p.leader, p.leaderEpoch = event.NoLeader, -1
		}
		return
	}
	if l := m.store.Log(name); l != nil && !m.isAssigned(l) {
		if p != nil {
			p.retire()
			delete(m.partitions, name)
			p, m.sorted = nil, nil
		}
		m.store.Delete(l)
	}
	topic, state := m.stateOf(name)
	if state == nil || !slices.Contains(state.Replicas, m.broker.ID) {
		return
	}
	config := parsed.of(topic, m.broker)
	if p == nil {
		if p = m.open(name, topic.ID, config); p == nil {
			return
		}
	}
	p.config = config
	p.log.Configure(config.log)
	p.applyState(state)
}

// mayFollowUnregistered picks the logs that a restarted broker takes up before it has registered. Its image may come from a
// deposed controller, so it makes and deletes none, and follows no leader of an epoch that its log has passed.
func (m *Manager) mayFollowUnregistered(name event.TopicPartition) bool {
	l := m.store.Log(name)
	_, state := m.stateOf(name)
	return l != nil && m.isAssigned(l) && state.Leader != m.broker.ID && state.LeaderEpoch >= l.LastEpoch()
}

// open returns nil if the disk failed, which has ended the node.
func (m *Manager) open(name event.TopicPartition, topicID [16]byte, config *TopicConfig) *Partition {
	l := m.store.Log(name)
	if l == nil {
		var err error
		if l, err = m.store.Create(name, topicID, config.log); err != nil {
			return nil
		}
	}
	p := &Partition{manager: m, name: name, log: l, leader: event.NoLeader, leaderEpoch: -1, partitionEpoch: -1}
	m.partitions[name], m.sorted = p, nil
	return p
}

func (m *Manager) stateOf(name event.TopicPartition) (*metadata.Topic, *metadata.Partition) {
	topic := m.cluster.Image().Topic(name.Topic)
	return topic, topic.Partition(name.Partition)
}

// Partition returns this broker's replica of a partition, or the error that Kafka gives for its absence.
func (m *Manager) Partition(name event.TopicPartition) (*Partition, *kerr.Error) {
	if p := m.partitions[name]; p != nil {
		return p, nil
	}
	if _, state := m.stateOf(name); state != nil {
		return nil, kerr.NotLeaderForPartition
	}
	return nil, kerr.UnknownTopicOrPartition
}

// Partitions lists this broker's replicas by name. The caller must not change the list.
func (m *Manager) Partitions() []*Partition {
	if m.sorted == nil {
		m.sorted = slices.SortedFunc(maps.Values(m.partitions), func(a, b *Partition) int { return a.name.Compare(b.name) })
	}
	return m.sorted
}

// Stop gives up every partition, so that nothing more is appended to the logs.
func (m *Manager) Stop() {
	m.stopped = true
	for _, p := range m.Partitions() {
		p.retire()
	}
	clear(m.partitions)
	m.sorted = nil
	m.runDeferred()
}

// runDeferred does the work that has been put off. Every turn that changes a partition ends with it.
func (m *Manager) runDeferred() {
	if m.runningDeferred {
		return
	}
	m.runningDeferred = true
	for len(m.leadershipChanges)+len(m.finished)+len(m.woken)+len(m.fetchDue) > 0 {
		drain(&m.leadershipChanges, func(p *Partition) { m.coordinators[p.name.Topic](p) })
		drain(&m.woken, (*session).wake)
		drain(&m.finished, (*delayedProduce).finish)
		drain(&m.fetchDue, (*fetcher).fetch)
	}
	m.sendProposals()
	m.runningDeferred = false
}

// drain empties a queue through fn, which may add to it.
func drain[T any](queue *[]*T, fn func(*T)) {
	for done := 0; done < len(*queue); {
		done++
		fn((*queue)[done-1])
	}
	clear(*queue)
	*queue = (*queue)[:0]
}
