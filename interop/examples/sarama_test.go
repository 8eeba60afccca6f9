package examples

import (
	"slices"
	"testing"

	"github.com/IBM/sarama"

	"github.com/brokerlab/brokerlab/broker/brokertest"
)

// The broker stores a payment, and the connection breaks before its answer. The producer cannot tell, and sends it again.
func TestSaramaRetriesAfterALostAnswer(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name       string
		idempotent bool
		want       []string
	}{
		{"by default the customer pays twice", false, []string{"payment-1", "payment-1", "payment-2"}},
		{"an idempotent producer pays once", true, []string{"payment-1", "payment-2"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			cluster := brokertest.New(t, brokertest.WithTopics(brokertest.Topic{Name: "payments"}))

			config := sarama.NewConfig()
			config.Producer.Return.Successes = true
			config.Producer.RequiredAcks = sarama.WaitForAll
			config.Producer.Idempotent = test.idempotent
			config.Net.MaxOpenRequests = 1
			// The default, three retries 100 ms apart, gives up before a failover ends.
			config.Producer.Retry.Max = 300
			producer, err := sarama.NewSyncProducer(cluster.Addrs(), config)
			if err != nil {
				t.Fatal(err)
			}
			defer producer.Close()
			pay := func(payment string) {
				t.Helper()
				message := &sarama.ProducerMessage{Topic: "payments", Value: sarama.StringEncoder(payment)}
				if _, _, err := producer.SendMessage(message); err != nil {
					t.Fatal(err)
				}
			}

			cluster.DropResponse(brokertest.Leader("payments", 0), "Produce", 1)
			pay("payment-1")
			cluster.Kill(brokertest.Leader("payments", 0))
			pay("payment-2")

			var stored []string
			for _, record := range cluster.Read("payments") {
				stored = append(stored, string(record.Value))
			}
			if !slices.Equal(stored, test.want) {
				t.Errorf("the topic holds %v, want %v", stored, test.want)
			}
		})
	}
}
