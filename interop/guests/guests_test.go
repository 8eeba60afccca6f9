package guests

import (
	"context"
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/segmentio/kafka-go"

	"github.com/brokerlab/brokerlab/broker/brokertest"
)

const heartbeat = 50 * time.Millisecond

// member starts one consumer of orders in the group billing, which lasts as long as the test.
type member func(t *testing.T, addrs []string)

func kafkaGo(balancer kafka.GroupBalancer) member {
	return func(t *testing.T, addrs []string) {
		reader := kafka.NewReader(kafka.ReaderConfig{
			Brokers: addrs, GroupID: "billing", Topic: "orders", GroupBalancers: []kafka.GroupBalancer{balancer},
			Dialer: &kafka.Dialer{ClientID: "app"}, HeartbeatInterval: heartbeat, JoinGroupBackoff: heartbeat, MaxWait: heartbeat,
		})
		t.Cleanup(func() { _ = reader.Close() })
	}
}

type idleHandler struct{}

func (idleHandler) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (idleHandler) Cleanup(sarama.ConsumerGroupSession) error { return nil }
func (idleHandler) ConsumeClaim(session sarama.ConsumerGroupSession, _ sarama.ConsumerGroupClaim) error {
	<-session.Context().Done()
	return nil
}

func saramaWith(strategy sarama.BalanceStrategy) member {
	return func(t *testing.T, addrs []string) {
		config := sarama.NewConfig()
		config.ClientID = "app"
		config.Consumer.Group.Heartbeat.Interval, config.Consumer.Group.Rebalance.Retry.Backoff = heartbeat, heartbeat
		config.Consumer.Group.Rebalance.GroupStrategies = []sarama.BalanceStrategy{strategy}
		group, err := sarama.NewConsumerGroup(addrs, "billing", config)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = group.Close() })
		go func(ctx context.Context) {
			for ctx.Err() == nil {
				_ = group.Consume(ctx, []string{"orders"}, idleHandler{})
			}
		}(t.Context())
	}
}

func kcat(assignor string) member {
	return func(t *testing.T, addrs []string) {
		consumer := exec.CommandContext(t.Context(), "kcat", "-b", addrs[0], "-G", "billing", "-E", "-X", "client.id=app",
			"-X", "heartbeat.interval.ms=50", "-X", "partition.assignment.strategy="+assignor, "orders")
		if err := consumer.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = consumer.Wait() })
	}
}

func TestAGuestGetsAShareFromEachClientsAssignor(t *testing.T) {
	for name, start := range map[string]member{
		"kafka-go range":      kafkaGo(kafka.RangeGroupBalancer{}),
		"kafka-go roundrobin": kafkaGo(kafka.RoundRobinGroupBalancer{}),
		"kcat range":          kcat("range"),
		"kcat cooperative":    kcat("cooperative-sticky"),
		"sarama range":        saramaWith(sarama.NewBalanceStrategyRange()),
		"sarama sticky":       saramaWith(sarama.NewBalanceStrategySticky()),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := brokertest.New(t, brokertest.WithTopics(brokertest.Topic{Name: "orders", Partitions: 4}))
			expectShares := func(members int, want string) {
				t.Helper()
				shares := map[string]int{}
				for _, m := range cluster.WaitForStableGroup("billing", members).Members {
					shares[m.ClientID] = len(m.Partitions["orders"])
				}
				if got := fmt.Sprint(shares); got != want {
					t.Fatalf("the members' shares are %s, want %s", got, want)
				}
			}
			start(t, cluster.Addrs())
			expectShares(1, "map[app:4]")
			guest := cluster.Rebalance("billing")
			expectShares(2, "map[app:2 brokerlab-guest:2]")
			cluster.Evict("billing", "app") // which leaves the guest as the group's leader
			expectShares(2, "map[app:2 brokerlab-guest:2]")
			guest.Undo()
			expectShares(1, "map[app:4]")
		})
	}
}
