package configs

import (
	"strings"

	"github.com/brokerlab/brokerlab/internal/settings"
)

// The traits of broker settings that the catalog lacks, from Kafka 4.4. Each name has a space on both sides.
const (
	dynamicNames = " background.threads compression.gzip.level compression.lz4.level compression.type compression.zstd.level " +
		"config.providers errors.deadletterqueue.auto.create.topics.enable errors.deadletterqueue.topic.name.prefix " +
		"follower.fetch.last.tiered.offset.enable group.consumer.assignment.interval.ms group.consumer.assignor.offload.enable " +
		"group.coordinator.cached.buffer.max.bytes group.share.assignment.interval.ms group.share.assignor.offload.enable " +
		"group.streams.assignment.interval.ms group.streams.assignor.offload.enable log.cleaner.backoff.ms " +
		"log.cleaner.dedupe.buffer.size log.cleaner.delete.retention.ms log.cleaner.io.buffer.load.factor " +
		"log.cleaner.io.buffer.size log.cleaner.io.max.bytes.per.second log.cleaner.max.compaction.lag.ms " +
		"log.cleaner.min.cleanable.ratio log.cleaner.min.compaction.lag.ms log.cleaner.threads log.cleanup.policy " +
		"log.flush.interval.messages log.flush.interval.ms log.index.interval.bytes log.index.size.max.bytes " +
		"log.local.retention.bytes log.local.retention.ms log.message.timestamp.after.max.ms " +
		"log.message.timestamp.before.max.ms log.message.timestamp.type log.preallocate log.remote.copy.lag.bytes " +
		"log.remote.copy.lag.ms log.retention.bytes log.retention.ms log.roll.jitter.ms log.roll.ms log.segment.bytes " +
		"log.segment.delete.delay.ms max.connection.creation.rate max.connections max.connections.per.ip " +
		"max.connections.per.ip.overrides max.decompressed.message.bytes message.max.bytes metric.reporters " +
		"min.insync.replicas num.io.threads num.network.threads num.recovery.threads.per.data.dir num.replica.fetchers " +
		"producer.id.expiration.ms remote.fetch.max.wait.ms remote.list.offsets.request.timeout.ms " +
		"remote.log.index.file.cache.total.size.bytes remote.log.manager.copier.thread.pool.size " +
		"remote.log.manager.copy.max.bytes.per.second remote.log.manager.expiration.thread.pool.size " +
		"remote.log.manager.fetch.max.bytes.per.second remote.log.manager.follower.thread.pool.size remote.log.reader.threads " +
		"share.coordinator.cached.buffer.max.bytes transaction.partition.verification.enable unclean.leader.election.enable "

	throttleRateNames = " follower.replication.throttled.rate leader.replication.throttled.rate " +
		"replica.alter.log.dirs.io.max.bytes.per.second "

	// internalNames ends with the two features, which in Kafka are not settings at all.
	internalNames = " controller.performance.always.log.threshold.ms controller.performance.sample.period.ms " +
		"group.consumer.assignor.offload.enable group.consumer.regex.refresh.interval.ms group.share.assignor.offload.enable " +
		"group.share.dlq.manager.class.name group.share.initialize.retry.interval.ms group.share.persister.class.name " +
		"group.streams.acceptable.recovery.lag group.streams.assignor.offload.enable group.streams.max.warmup.replicas " +
		"group.streams.min.task.offset.interval.ms group.streams.num.warmup.replicas group.streams.task.offset.interval.ms " +
		"log.initial.task.delay.ms producer.id.expiration.check.interval.ms remote.log.index.file.cache.ttl.ms " +
		"remote.log.manager.task.retry.backoff.max.ms remote.log.manager.task.retry.backoff.ms " +
		"remote.log.manager.task.retry.jitter server.max.startup.time.ms share.coordinator.cold.partition.snapshot.interval.ms " +
		"share.coordinator.state.topic.prune.interval.ms unclean.leader.election.interval.ms unstable.api.versions.enable " +
		"unstable.feature.versions.enable eligible.leader.replicas.version transaction.version "

	// emptyByDefaultNames have the empty text as their default, where the others that show none have null.
	emptyByDefaultNames = " authorizer.class.name config.providers controller.quorum.bootstrap.servers controller.quorum.voters " +
		"cordoned.log.dirs group.streams.rack.aware.assignment.tags kafka.metrics.reporters max.connections.per.ip.overrides " +
		"sasl.oauthbearer.expected.audience ssl.cipher.suites "
)

func isAmong(names, name string) bool {
	return !strings.Contains(name, " ") && strings.Contains(names, " "+name+" ")
}

// isDynamic leaves out the settings of listeners, their security and cordoned folders, which only Kafka can change.
func isDynamic(name string) bool { return isAmong(dynamicNames, name) || isThrottleRate(name) }

func isThrottleRate(name string) bool { return isAmong(throttleRateNames, name) }

func isInternal(name string) bool {
	return strings.HasPrefix(name, "internal.") || isAmong(internalNames, name)
}

// brokerDefinition also knows the throttle rates. It has no name if there is no such setting.
func brokerDefinition(name string) settings.Definition {
	if isThrottleRate(name) {
		return settings.Definition{Name: name, Type: settings.Long}
	}
	d, _ := settings.Broker.Lookup(name)
	return d
}

func defaultOf(d settings.Definition) *string {
	if d.Default == "" && !isAmong(emptyByDefaultNames, d.Name) {
		return nil
	}
	return &d.Default
}
