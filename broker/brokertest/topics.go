package brokertest

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

const defaultReplication = 3

// Topic is a topic to create. Only Name is needed.
type Topic struct {
	Name string
	// Partitions is 1 by default.
	Partitions int
	// Replication is the number of replicas of each partition. By default it is 3, or with fewer brokers, one on each.
	Replication int
	// Config holds Kafka's settings for a topic, such as min.insync.replicas.
	Config map[string]string
}

// Record is a record in a topic's log.
type Record struct {
	Partition  int32
	Offset     int64
	Timestamp  time.Time
	Key, Value []byte
	Headers    []Header
}

// Header is one header of a [Record].
type Header struct {
	Key   string
	Value []byte
}

// CreateTopic creates a topic, and returns once its leaders serve and every running broker knows of it.
func (c *Cluster) CreateTopic(topic Topic) {
	c.test().Helper()
	c.must(func(ctx context.Context) error { return c.createTopic(ctx, topic) })
	c.warn(settings.Topic.Notice(topic.Config))
}

func (c *Cluster) createTopic(ctx context.Context, topic Topic) error {
	partitions := cmp.Or(topic.Partitions, 1)
	replication := cmp.Or(topic.Replication, min(defaultReplication, len(c.Addrs())))
	if partitions < 1 || partitions > math.MaxInt32 {
		return fmt.Errorf("topic %q cannot have %d partitions", topic.Name, partitions)
	}
	if replication < 1 || replication > math.MaxInt16 {
		return fmt.Errorf("topic %q cannot have %d replicas", topic.Name, replication)
	}
	return c.live.CreateTopic(ctx, admin.Topic{Name: topic.Name, Partitions: int32(partitions), Replication: replication, Config: topic.Config})
}

// Read returns every record that a consumer could now read from a topic, by partition and then by offset. That includes
// the records of aborted and open transactions. It waits for partitions that have no leader.
//
// A record that was acknowledged under acks=1 can be read only once the in-sync followers have it too.
func (c *Cluster) Read(topic string) []Record {
	c.test().Helper()
	return c.read(topic, false)
}

// ReadCommitted is [Cluster.Read] under isolation.level=read_committed: it leaves out aborted transactions, and ends
// each partition at its first open one.
func (c *Cluster) ReadCommitted(topic string) []Record {
	c.test().Helper()
	return c.read(topic, true)
}

func (c *Cluster) read(topic string, committedOnly bool) (records []Record) {
	c.test().Helper()
	c.must(func(ctx context.Context) error {
		fetched, err := c.live.Read(ctx, topic, committedOnly)
		for _, r := range fetched {
			record := Record{Partition: r.Partition, Offset: r.Offset, Timestamp: r.Timestamp, Key: r.Key, Value: r.Value}
			for _, header := range r.Headers {
				record.Headers = append(record.Headers, Header(header))
			}
			records = append(records, record)
		}
		return err
	})
	return records
}
