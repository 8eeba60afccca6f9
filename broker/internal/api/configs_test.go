package api_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/batch"
)

// configurable is a resource whose settings are asked of broker 1.
type configurable struct {
	*rig.Cluster
	kind kmsg.ConfigResourceType
	name string
}

func configurables(l *rig.Cluster) (theTopic, firstBroker, allBrokers configurable) {
	return configurable{l, kmsg.ConfigResourceTypeTopic, rig.Topic},
		configurable{l, kmsg.ConfigResourceTypeBroker, "1"}, configurable{l, kmsg.ConfigResourceTypeBroker, ""}
}

// editRequest reads edits such as "set a=1", "delete a", "append a=x" and "subtract a=x".
func (c configurable) editRequest(edits ...string) *kmsg.IncrementalAlterConfigsRequest {
	resource := kmsg.IncrementalAlterConfigsRequestResource{ResourceType: c.kind, ResourceName: c.name}
	for _, edit := range edits {
		verb, setting, _ := strings.Cut(edit, " ")
		key, value, hasValue := strings.Cut(setting, "=")
		op := slices.Index([]string{"set", "delete", "append", "subtract"}, verb)
		config := kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: key, Op: kmsg.IncrementalAlterConfigOp(op)}
		if hasValue {
			config.Value = &value
		}
		resource.Configs = append(resource.Configs, config)
	}
	return &kmsg.IncrementalAlterConfigsRequest{Version: 1, Resources: []kmsg.IncrementalAlterConfigsRequestResource{resource}}
}

func (c configurable) edit(want *kerr.Error, edits ...string) {
	c.T.Helper()
	rig.RequireCode(c.T, rig.Ask[*kmsg.IncrementalAlterConfigsResponse](c.Cluster, 1, c.editRequest(edits...)).Resources[0].ErrorCode, want)
	c.World.RunFor(100 * time.Millisecond)
}

func (c configurable) describe(keys ...string) kmsg.DescribeConfigsResponseResource {
	c.T.Helper()
	return rig.Ask[*kmsg.DescribeConfigsResponse](c.Cluster, 1, &kmsg.DescribeConfigsRequest{
		Version: 4, IncludeSynonyms: true,
		Resources: []kmsg.DescribeConfigsRequestResource{{ResourceType: c.kind, ResourceName: c.name, ConfigNames: keys}},
	}).Resources[0]
}

// shows requires a setting's value, and then the source and value of each synonym.
func (c configurable) shows(key, want string) {
	c.T.Helper()
	entry := c.describe(key).Configs[0]
	got := *entry.Value
	for _, synonym := range entry.ConfigSynonyms {
		got += fmt.Sprintf(" %s:%s", strings.TrimSuffix(synonym.Source.String(), "_CONFIG"), *synonym.Value)
	}
	rig.RequireEqual(c.T, got, want)
}

func TestSettingsComeInLayersAndOutliveRestarts(t *testing.T) {
	l := rig.Start(t, 1, "message.max.bytes=5000", "log.retention.hours=1")
	l.CreateTopic([][]int32{{1}})
	theTopic, firstBroker, allBrokers := configurables(l)
	theTopic.shows("cleanup.policy", "delete DEFAULT:delete")
	theTopic.shows("retention.ms", "3600000")
	allBrokers.edit(nil, "set message.max.bytes=4000")
	firstBroker.edit(nil, "set message.max.bytes=300", "set leader.replication.throttled.rate=10")
	l.Produce(1, 1, kerr.MessageTooLarge, strings.Repeat("x", 1000))
	theTopic.edit(nil, "set max.message.bytes=2000")
	l.Produce(1, 1, nil, strings.Repeat("x", 1000))

	l.Stop(1)
	l.Stop(rig.ControllerID)
	l.Start(rig.ControllerID)
	l.Start(1)
	theTopic.shows("max.message.bytes", "2000 DYNAMIC_TOPIC:2000 DYNAMIC_BROKER:300 DYNAMIC_DEFAULT_BROKER:4000 STATIC_BROKER:5000 DEFAULT:1048588")
	firstBroker.shows("leader.replication.throttled.rate", "10 DYNAMIC_BROKER:10")
	allBrokers.shows("message.max.bytes", "4000 DYNAMIC_DEFAULT_BROKER:4000 STATIC_BROKER:5000 DEFAULT:1048588")
	rig.RequireEqual(t, len(allBrokers.describe().Configs), 2)

	var traits []string
	for _, c := range firstBroker.describe("log.retention.ms", "node.id", "ssl.key.password").Configs {
		traits = append(traits, fmt.Sprint(c.ConfigType, c.ReadOnly, c.IsSensitive, c.Value == nil))
	}
	rig.RequireEqual(t, strings.Join(traits, ", "), "LONG false false true, INT true false false, PASSWORD true true true")
}

func TestEditsOfListsAndWholeReplacement(t *testing.T) {
	l := rig.Start(t, 1)
	l.CreateTopic([][]int32{{1}}, "retention.ms=5")
	theTopic, _, _ := configurables(l)
	theTopic.edit(nil, "append cleanup.policy=compact,delete")
	theTopic.shows("cleanup.policy", "delete,compact DYNAMIC_TOPIC:delete,compact DEFAULT:delete")
	theTopic.edit(nil, "subtract cleanup.policy=delete", "delete retention.ms")
	theTopic.shows("retention.ms", "604800000")
	dryRun := theTopic.editRequest("delete cleanup.policy")
	dryRun.ValidateOnly = true
	rig.RequireCode(t, rig.Ask[*kmsg.IncrementalAlterConfigsResponse](l, 1, dryRun).Resources[0].ErrorCode, nil)
	theTopic.shows("cleanup.policy", "compact DYNAMIC_TOPIC:compact DEFAULT:delete")

	replaced := rig.Ask[*kmsg.AlterConfigsResponse](l, 1, &kmsg.AlterConfigsRequest{Resources: []kmsg.AlterConfigsRequestResource{
		{ResourceType: theTopic.kind, ResourceName: rig.Topic, Configs: []kmsg.AlterConfigsRequestResourceConfig{{Name: "retention.ms", Value: new("9")}}},
	}})
	rig.RequireCode(t, replaced.Resources[0].ErrorCode, nil)
	l.World.RunFor(time.Second)
	theTopic.shows("retention.ms", "9 DYNAMIC_TOPIC:9")
	theTopic.shows("cleanup.policy", "delete DEFAULT:delete")
}

func TestBadEditsChangeNothing(t *testing.T) {
	l := rig.Start(t, 2)
	theTopic, firstBroker, allBrokers := configurables(l)
	theTopic.edit(kerr.UnknownTopicOrPartition, "set retention.ms=1")
	rig.RequireCode(t, theTopic.describe().ErrorCode, kerr.UnknownTopicOrPartition)
	l.CreateTopic([][]int32{{1}})
	for _, bad := range []string{
		"set retension.bytes=1", "set segment.bytes=1", "append segment.ms=1", "append cleanup.policy=shred",
		"set leader.replication.throttled.replicas=0-1", "set remote.storage.enable=true",
	} {
		theTopic.edit(kerr.InvalidConfig, "set retention.ms=1", bad)
	}
	theTopic.edit(kerr.InvalidRequest, "set retention.ms=1", "delete retention.ms")
	theTopic.edit(kerr.InvalidRequest, "set retention.ms")
	theTopic.shows("retention.ms", "604800000")

	for _, bad := range []string{"set log.dirs=/x", "set listener.name.x.nonsense=1", "set log.retention.ms=soon", "set leader.replication.throttled.rate=-1"} {
		firstBroker.edit(kerr.InvalidRequest, bad)
	}
	firstBroker.edit(kerr.InvalidConfig, "set min.insync.replicas=2")
	allBrokers.edit(kerr.InvalidConfig, "delete min.insync.replicas")
	other := configurable{l, kmsg.ConfigResourceTypeBroker, "2"}
	other.edit(kerr.InvalidRequest, "set log.retention.ms=1")
	rig.RequireCode(t, other.describe().ErrorCode, kerr.InvalidRequest)
}

func TestAGroupsSettingsAreCheckedAgainstTheBrokersAndOutliveASnapshot(t *testing.T) {
	l := rig.Start(t, 1, "group.consumer.max.heartbeat.interval.ms=50000", "metadata.log.max.record.bytes.between.snapshots=1")
	aGroup := configurable{l, kmsg.ConfigResourceTypeGroupConfig, "g"}
	for _, bad := range []string{
		"group.max.size=1", "consumer.session.timeout.ms=44999", "consumer.session.timeout.ms=60001", "consumer.heartbeat.interval.ms=45000",
		"streams.num.standby.replicas=3", "streams.task.offset.interval.ms=14999", "streams.assignor.name=mine", "streams.rack.aware.assignment.tags=a,a",
		"share.auto.offset.reset=by_duration:5s", "share.isolation.level=any", "errors.deadletterqueue.topic.name=__dead",
	} {
		aGroup.edit(kerr.InvalidConfig, "set "+bad)
	}
	configurable{l, aGroup.kind, ""}.edit(kerr.InvalidRequest, "set consumer.session.timeout.ms=50000")
	aGroup.edit(nil, "set consumer.session.timeout.ms=050000", "set consumer.heartbeat.interval.ms=45000", "append streams.rack.aware.assignment.tags=a, b")

	l.Stop(1)
	l.Stop(rig.ControllerID)
	l.Start(rig.ControllerID)
	l.Start(1)
	rig.RequireEqual(t, len(aGroup.describe().Configs), 21)
	aGroup.shows("consumer.session.timeout.ms", "50000 GROUP:50000 DEFAULT:45000")
	aGroup.shows("streams.rack.aware.assignment.tags", "a,b GROUP:a,b DEFAULT:")
	aGroup.shows("share.isolation.level", "read_uncommitted DEFAULT:read_uncommitted")
	aGroup.edit(kerr.InvalidConfig, "delete consumer.session.timeout.ms")
}

func TestABrokerSettingThatKafkaDoesNotKnowIsStoredAndKeptSecret(t *testing.T) {
	l := rig.Start(t, 1)
	_, firstBroker, allBrokers := configurables(l)
	for _, c := range []configurable{allBrokers, firstBroker} {
		c.edit(nil, "set my.plugin=5")
	}
	for c, want := range map[configurable]string{allBrokers: "DYNAMIC_DEFAULT_BROKER_CONFIG 1", firstBroker: "DYNAMIC_BROKER_CONFIG 2"} {
		entry := c.describe("my.plugin").Configs[0]
		rig.RequireEqual(t, fmt.Sprint(entry.Source, " ", len(entry.ConfigSynonyms)), want)
		rig.RequireEqual(t, entry.IsSensitive && entry.Value == nil && entry.ConfigSynonyms[0].Value == nil, true)
	}
}

func TestTurningUncleanElectionOnElectsAtTheNextPeriodicCheck(t *testing.T) {
	l := rig.Start(t, 3, "unclean.leader.election.interval.ms=30000")
	l.CreateTopic([][]int32{{2, 3}})
	l.Stop(3)
	l.Stop(2)
	l.Start(3)
	rig.RequireEqual(t, l.State[rig.Partition0].Leader, event.NoLeader)
	_, _, allBrokers := configurables(l)
	allBrokers.edit(nil, "set unclean.leader.election.enable=true")
	rig.RequireEqual(t, l.State[rig.Partition0].Leader, event.NoLeader)
	l.World.RunFor(30 * time.Second)
	rig.RequireEqual(t, l.State[rig.Partition0].Leader, 3)
}

func TestChangingMinISREmptiesTheELR(t *testing.T) {
	l := rig.Start(t, 2)
	l.CreateTopic([][]int32{{1, 2}})
	theTopic, _, allBrokers := configurables(l)
	allBrokers.edit(nil, "set min.insync.replicas=2")
	l.Stop(2)
	l.AwaitState(1, 1)
	l.Produce(1, -1, kerr.NotEnoughReplicas, "a")
	rig.RequireEqual(t, fmt.Sprint(firstPage(l).Partitions[0].EligibleLeaderReplicas), "[2]")
	theTopic.edit(nil, "set min.insync.replicas=1")
	rig.RequireEqual(t, fmt.Sprint(firstPage(l).Partitions[0].EligibleLeaderReplicas), "[]")
	l.Produce(1, -1, nil, "a")
}

func TestListConfigResources(t *testing.T) {
	l := rig.Start(t, 1)
	l.CreateTopic([][]int32{{1}})
	list := func(version int16, kinds ...int8) (names string) {
		resp := rig.Ask[*kmsg.ListConfigResourcesResponse](l, 1, &kmsg.ListConfigResourcesRequest{Version: version, ResourceTypes: kinds})
		for _, r := range resp.ConfigResources {
			names += fmt.Sprintf("%d:%s ", r.Type, r.Name)
		}
		return fmt.Sprint(names, "error ", resp.ErrorCode)
	}
	rig.RequireEqual(t, list(1), "8:1 4:1 2:t error 0")
	rig.RequireEqual(t, list(1, 2, 32), "2:t error 0")
	aGroup := configurable{l, kmsg.ConfigResourceTypeGroupConfig, "g"}
	aGroup.edit(nil, "set consumer.session.timeout.ms=50000")
	rig.RequireEqual(t, list(1, 2, 32), "32:g 2:t error 0")
	rig.RequireEqual(t, list(0), "error 0")
	aGroup.edit(nil, "delete consumer.session.timeout.ms")
	rig.RequireEqual(t, list(1, 32), "error 0")
	rig.RequireEqual(t, list(1, 99), "error 35")
}

func TestChangesThatLoseDataOrGuardNothingAreRefused(t *testing.T) {
	l := rig.Start(t, 1)
	_, firstBroker, allBrokers := configurables(l)
	for _, c := range []configurable{firstBroker, allBrokers} {
		for _, bad := range []string{"log.retention.ms=0", "log.roll.ms=0", "max.connections.per.ip=0", "max.connection.creation.rate=5", "max.connections.per.ip.overrides=a:0"} {
			c.edit(kerr.InvalidRequest, "set "+bad)
		}
		c.edit(nil, "set log.retention.ms=1", "set max.connection.creation.rate=2147483647")
	}
}

func TestMaxDecompressedMessageBytesLimitsEachCompressedRecord(t *testing.T) {
	// A value of 1,000 bytes makes a record of 1,007.
	l := rig.Start(t, 1, "max.decompressed.message.bytes=1007")
	l.CreateTopic([][]int32{{1}})
	theTopic, _, _ := configurables(l)
	produce := func(codec batch.Codec, valueBytes int, want *kerr.Error) {
		t.Helper()
		options, value := batch.NoProducer, strings.Repeat("x", valueBytes)
		options.Codec = codec
		rig.RequireCode(t, l.ProduceBatch(1, 1, l.Records(options, value, value, "small")).ErrorCode, want)
	}
	produce(batch.Gzip, 1000, nil)
	produce(batch.Gzip, 1001, kerr.InvalidRecord)
	produce(batch.Zstd, 200_000, kerr.InvalidRecord)
	produce(batch.None, 1001, nil)
	theTopic.edit(nil, "set max.decompressed.message.bytes=300000")
	produce(batch.Zstd, 200_000, nil)
}
