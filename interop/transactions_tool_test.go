package interop

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

func TestTransactionsToolShowsAnOpenTransaction(t *testing.T) {
	t.Parallel()
	cluster := servetest.StartCluster(t, harness.Brokerlab, 3, "transaction.state.log.num.partitions=3")
	servetest.CreateTopic(t, cluster.Addrs, "payments", 1, 3)
	ctx := servetest.Context(t)
	plain := servetest.Client(t, cluster.Addrs, kgo.UnknownTopicRetries(-1))
	servetest.Must(t, plain.ProduceSync(ctx, &kgo.Record{Topic: "payments"}).FirstErr())
	payer := servetest.Client(t, cluster.Addrs, kgo.TransactionalID("payer"), kgo.TransactionTimeout(10*time.Minute), kgo.UnknownTopicRetries(-1))
	servetest.Must(t, payer.BeginTransaction())
	open, err := payer.ProduceSync(ctx, &kgo.Record{Topic: "payments"}).First()
	servetest.Must(t, err)

	k := kafkaTools{t, strings.Join(cluster.Addrs, ",")}
	producer := fmt.Sprintf("%d %d", open.ProducerID, open.ProducerEpoch)
	k.run("TransactionsCommand", "", "list", fmt.Sprintf("payer ... %d Ongoing", open.ProducerID))
	k.run("TransactionsCommand", "", "describe --transactional-id payer", "payer "+producer+" Ongoing 600000 ... payments-0")
	// The last column is the offset at which the open transaction starts.
	k.run("TransactionsCommand", "", "describe-producers --topic payments --partition 0", producer+" ... 0 ... 1")
}
