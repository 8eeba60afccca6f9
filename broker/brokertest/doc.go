// Package brokertest runs a Kafka-compatible cluster inside a test, and makes it fail on demand.
//
// The brokers listen on loopback ports, keep real replicated logs in a temporary folder, and serve any Kafka client.
// Their timeouts are short, so that a dead leader is soon replaced.
//
//	func TestOrdersSurviveACrash(t *testing.T) {
//		c := brokertest.New(t, brokertest.WithTopics(brokertest.Topic{Name: "orders"}))
//		shop := startShop(t, c.Addrs())
//
//		c.Kill(brokertest.Leader("orders", 0))
//		shop.Order("tea")
//
//		if records := c.Read("orders"); len(records) != 1 {
//			t.Errorf("got %d records, want 1", len(records))
//		}
//	}
//
// # Failures
//
// The methods of a [Cluster] return no errors. One that cannot do its work ends the test with Fatal, or panics if the
// cluster came from [Start] and so has no test. [Cluster.Try] turns either into an error.
//
// Every method is safe for concurrent use. Since only a test's own goroutine may end it, use Try on the others.
package brokertest
