package properties_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/broker/internal/properties"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// parse reads a working one-node file with some lines changed.
func parse(changes ...string) (properties.Node, error) {
	given := map[string]string{}
	for _, line := range append([]string{
		"node.id=1", "process.roles=broker,controller", "log.dirs=/data", "listeners=PLAINTEXT://:9092,CONTROLLER://:9093",
		"controller.listener.names=CONTROLLER", "controller.quorum.bootstrap.servers=localhost:9093",
	}, changes...) {
		name, value, _ := strings.Cut(line, "=")
		given[name] = value
	}
	return properties.Parse(given)
}

func TestTheSoleBootstrapAddressVotesAndListensOnLoopback(t *testing.T) {
	node, err := parse("advertised.listeners=PLAINTEXT://example:19092 ")
	if err != nil {
		t.Fatal(err)
	}
	if len(node.Voters) != 1 || node.BrokerListeners[0].Addr() != "127.0.0.1:9092" || node.Advertised[0].Addr() != "example:19092" {
		t.Fatalf("got %+v", node)
	}
}

func TestOlderNamesMakeABrokerWithIDZero(t *testing.T) {
	node, err := properties.Parse(map[string]string{
		"broker.id": "0", "log.dir": "/data", "host.name": "127.0.0.2", "port": "9094", "advertised.host.name": "example",
		"controller.quorum.bootstrap.servers": "localhost:9093",
	})
	if err != nil {
		t.Fatal(err)
	}
	if node.ID != 0 || node.IsController || node.Dir != "/data" || len(settings.Broker.Notice(node.Settings).IgnoredSettings) > 0 ||
		node.BrokerListeners[0].Addr() != "127.0.0.2:9094" || node.Advertised[0].Addr() != "example:9094" {
		t.Fatalf("got %+v", node)
	}
}

func TestMistakesNameTheirCure(t *testing.T) {
	for change, want := range map[string]string{
		"num.partition=3":                                                   "num.partitions",
		"zookeeper.connect=localhost:2181":                                  "controller.quorum.bootstrap.servers=localhost:9192",
		"log.retention.ms=0":                                                "log.retention.ms=0 would delete every record",
		"log.retention.minutes=0":                                           "log.retention.minutes=0 would delete",
		"log.retention.hours=0":                                             "log.retention.hours=0 would delete",
		"log.roll.ms=0":                                                     "at least 1",
		"group.consumer.session.timeout.ms=5000":                            "group.consumer.heartbeat.interval.ms=5000 must be below",
		"group.max.session.timeout.ms=5999":                                 "no member can join",
		"log.cleaner.io.buffer.load.factor=0":                               "no room for a key",
		"offsets.topic.num.partitions=1000000":                              "from 1 to 10000",
		"offsets.topic.segment.bytes=1000":                                  "at least 1048576",
		"advertised.listeners=PLAINTXT://example:9092":                      "listeners has none of that name",
		"authorizer.class.name=a.B":                                         "has only org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"create.topic.policy.class.name=a.B":                                "does not enforce",
		"alter.config.policy.class.name=a.B":                                "does not enforce",
		"principal.builder.class=a.B":                                       "does not enforce",
		"max.connections.per.ip=0":                                          "lets nobody connect",
		"broker.rack=${env:RACK}":                                           "which nothing replaces",
		"broker.id=2":                                                       "keep one",
		"listeners=SSL://:9092,CONTROLLER://:9093":                          "inter.broker.listener.name=SSL",
		"listeners=PLAINTEXT://:9092,CLIENT_TLS://:9094,CONTROLLER://:9093": "as in CLIENT_TLS:SASL_SSL",
		"listener.security.protocol.map=CONTROLLER:SASL_SSL":                "set ssl.keystore.location",
		"security.inter.broker.protocol=SASL_PLAINTEXT":                     "there is no listener SASL_PLAINTEXT",
		"listeners=PLAINTEXT://:9093,CONTROLLER://localhost:9093":           "twice",
		"listeners=PLAINTEXT://127.0.0.2:9092,CONTROLLER://127.0.0.2:9093":  "process.roles=broker",
		"log.dirs=/a,/b":                                                    "exactly one",
		"listeners=9092":                                                    "NAME://HOST:PORT",
		"listeners=PLAINTEXT://:9092":                                       "controller.listener.names",
		"listeners=PLAINTEXT://0.0.0.0:9092,CONTROLLER://:9093":             "advertised.listeners=PLAINTEXT://HOST:9092",
		"inter.broker.listener.name=OTHER":                                  "inter.broker.listener.name=PLAINTEXT",
		"controller.quorum.voters=localhost:9093":                           "ID@HOST:PORT",
		"controller.quorum.voters=2@localhost:9093":                         "process.roles=broker",
		"controller.quorum.bootstrap.servers=localhost:19093":               "process.roles=broker",
	} {
		if _, err := parse(change); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want it to mention %s", change, err, want)
		}
	}
}

func TestNearMissesAreAccepted(t *testing.T) {
	for _, changes := range []string{
		"log.retention.ms=1 log.retention.hours=0", "log.retention.hours=-5", "group.consumer.session.timeout.ms=5001",
		"authorizer.class.name= max.connections=2147483647", "ssl.key.password=${vault:key}", "offsets.topic.num.partitions=10000",
		// The controller is on another machine, at a port that this broker uses too.
		"process.roles= listeners=PLAINTEXT://:9092,INTERNAL://:9093 controller.quorum.bootstrap.servers=example:9093",
	} {
		if _, err := parse(strings.Fields(changes)...); err != nil {
			t.Errorf("%s: %v", changes, err)
		}
	}
}

func TestSlipsInAControllersFileAreNotTakenForACopy(t *testing.T) {
	for changes, want := range map[string]string{
		"controller.listener.names=CONTROLER":                      "write controller.listener.names=CONTROLLER",
		"controller.listener.names=CONTROLER process.roles=":       "write controller.listener.names=CONTROLLER",
		"listeners=PLAINTEXT://:9092,KRAFT://:9093":                "write controller.listener.names=KRAFT",
		"controller.quorum.bootstrap.servers=a:9093,b:9093,c:9093": "controller.quorum.voters=ID@a:9093,ID@b:9093,ID@c:9093",
	} {
		if _, err := parse(strings.Fields(changes)...); err == nil || errors.Is(err, properties.ErrCopied) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", changes, err, want)
		}
	}
}
