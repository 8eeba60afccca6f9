package metrics

import "github.com/prometheus/client_golang/prometheus"

// kafka_exporter's metrics, with its labels.
var (
	brokers    = describe("kafka_brokers", "Brokers that are not fenced.")
	brokerInfo = describe("kafka_broker_info", "1 for each broker that is not fenced.", "id", "address")

	partitions      = describe("kafka_topic_partitions", "Partitions of the topic.", "topic")
	currentOffset   = describe("kafka_topic_partition_current_offset", "The partition's high watermark.", "topic", "partition")
	oldestOffset    = describe("kafka_topic_partition_oldest_offset", "The partition's first offset.", "topic", "partition")
	leader          = describe("kafka_topic_partition_leader", "The id of the partition's leader, or -1.", "topic", "partition")
	leaderPreferred = describe("kafka_topic_partition_leader_is_preferred", "1 if the partition's first replica leads it.", "topic", "partition")
	replicas        = describe("kafka_topic_partition_replicas", "Replicas of the partition.", "topic", "partition")
	inSync          = describe("kafka_topic_partition_in_sync_replica", "Replicas of the partition that are in sync.", "topic", "partition")
	underReplicated = describe("kafka_topic_partition_under_replicated_partition", "1 if a replica of the partition is out of sync.", "topic", "partition")

	members      = describe("kafka_consumergroup_members", "Members of the group.", "consumergroup")
	committed    = describe("kafka_consumergroup_current_offset", "The group's committed offset.", "consumergroup", "topic", "partition")
	committedSum = describe("kafka_consumergroup_current_offset_sum", "The sum of the group's committed offsets in the topic.", "consumergroup", "topic")
	lag          = describe("kafka_consumergroup_lag", "The high watermark less the group's committed offset.", "consumergroup", "topic", "partition")
	lagSum       = describe("kafka_consumergroup_lag_sum", "The sum of the group's lags in the topic.", "consumergroup", "topic")
)

// The metrics that kafka_exporter lacks.
var (
	metadataCurrent = describe("brokerlab_metadata_current", "1 if a broker that knows the latest metadata answered.")
	reachable       = describe("brokerlab_broker_reachable", "1 if the broker answered.", "id")
	fenced          = describe("brokerlab_broker_fenced", "1 if the controller has fenced the broker.", "id")
	brokerBytes     = describe("brokerlab_broker_log_bytes", "The size of all the broker's logs.", "id")
	leaderEpoch     = describe("brokerlab_partition_leader_epoch", "The partition's leader epoch.", "topic", "partition")
	partitionBytes  = describe("brokerlab_partition_log_bytes", "The size of the leader's log.", "topic", "partition")
	bytesIn         = describe("brokerlab_topic_bytes_in_total", "Bytes of record batches that leaders appended.", "topic")
	bytesOut        = describe("brokerlab_topic_bytes_out_total", "Bytes of record batches that were sent to consumers.", "topic")
	events          = describe("brokerlab_events_total", "Entries of the timeline.", "kind")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}
