package brokertest_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/broker/brokertest"
)

// A producer rides out the death of its leader. In a test, use New in place of Start and Close.
func Example() {
	c, err := brokertest.Start(brokertest.WithTopics(brokertest.Topic{Name: "orders"}))
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	// By default franz-go asks who leads at most once in 5 seconds, which is longer than the failover.
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...), kgo.MetadataMinAge(50*time.Millisecond))
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	order := func(item string) {
		if err := client.ProduceSync(context.Background(), &kgo.Record{Topic: "orders", Value: []byte(item)}).FirstErr(); err != nil {
			log.Fatal(err)
		}
	}

	order("tea")
	crash := c.Kill(brokertest.Leader("orders", 0))
	order("milk")
	crash.Undo()
	c.WaitForFullISR("orders")

	for _, record := range c.Read("orders") {
		fmt.Printf("%d %s\n", record.Offset, record.Value)
	}
	// Output:
	// 0 tea
	// 1 milk
}

// Without idempotence, a producer that misses an answer writes its record twice.
func ExampleCluster_DropResponse() {
	c, err := brokertest.Start(brokertest.WithTopics(brokertest.Topic{Name: "orders"}))
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...), kgo.MetadataMinAge(50*time.Millisecond), kgo.DisableIdempotentWrite())
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	c.DropResponse(brokertest.Clients(), "Produce", 1)
	if err := client.ProduceSync(context.Background(), &kgo.Record{Topic: "orders", Value: []byte("tea")}).FirstErr(); err != nil {
		log.Fatal(err)
	}

	for _, record := range c.Read("orders") {
		fmt.Printf("%d %s\n", record.Offset, record.Value)
	}
	// Output:
	// 0 tea
	// 1 tea
}

// A record that only one broker holds can be lost after it was acknowledged.
func ExampleCluster_PowerLoss() {
	c, err := brokertest.Start(brokertest.WithBrokers(1), brokertest.WithTopics(brokertest.Topic{Name: "orders"}))
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...))
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	if err := client.ProduceSync(context.Background(), &kgo.Record{Topic: "orders", Value: []byte("tea")}).FirstErr(); err != nil {
		log.Fatal(err)
	}

	fmt.Println("before:", len(c.Read("orders")))
	c.PowerLoss(brokertest.Broker(1)).Undo()
	fmt.Println("after:", len(c.Read("orders")))
	// Output:
	// before: 1
	// after: 0
}

func ExampleCluster_WaitForStableGroup() {
	c, err := brokertest.Start(brokertest.WithTopics(brokertest.Topic{Name: "orders", Partitions: 2}))
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...), kgo.ClientID("clerk"), kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("orders"))
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	for _, member := range c.WaitForStableGroup("billing", 1).Members {
		fmt.Println(member.ClientID, member.Partitions)
	}
	// Output: clerk map[orders:[0 1]]
}

func ExampleCluster_Try() {
	c, err := brokertest.Start()
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	fmt.Println(c.Try(func(c *brokertest.Cluster) { c.Describe("orders", 0) }))
	// Output: brokertest: there is no partition orders/0
}
