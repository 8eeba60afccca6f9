package ecosystem

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

const workerSettings = `
group.id=workers
listeners=http://127.0.0.1:0
plugin.discovery=service_load
key.converter=org.apache.kafka.connect.json.JsonConverter
value.converter=org.apache.kafka.connect.json.JsonConverter
config.storage.topic=connect-configs
offset.storage.topic=connect-offsets
offset.storage.partitions=3
status.storage.topic=connect-status
status.storage.partitions=2
scheduled.rebalance.max.delay.ms=0
task.shutdown.graceful.timeout.ms=30000
offset.flush.timeout.ms=30000
`

// The second worker is told nothing: it finds the connectors, and how far each had come, in the cluster.
func TestConnectCopiesAFileInAndOutAcrossTwoWorkers(t *testing.T) {
	cluster := startCluster(t)
	settings := writeFile(t, "bootstrap.servers="+strings.Join(cluster.Addrs, ",")+workerSettings)
	distributed := harness.Connect("org.apache.kafka.connect.cli.ConnectDistributed")
	in, out := writeFile(t, numberedLines(1000)), writeFile(t, "")

	first := startLogging(t, distributed(settings))
	url, _, _ := strings.Cut(first.Await("REST server listening at "), ",")
	first.Await("Kafka Connect started")
	putConnector(t, first, url+"connectors/in/config", map[string]string{
		"connector.class": "FileStreamSource", "file": in, "topic": "lines",
		"topic.creation.default.partitions": "1", "topic.creation.default.replication.factor": "3",
	})
	// A sink that came first could have the broker create the topic.
	consume(t, newClient(t, cluster, kgo.ConsumeTopics("lines")), 1000)
	putConnector(t, first, url+"connectors/out/config", map[string]string{"connector.class": "FileStreamSink", "file": out, "topics": "lines"})
	awaitText(t, first, out, numberedLines(1000))
	first.Signal(syscall.SIGTERM)
	first.Wait()

	servetest.Must(t, os.WriteFile(in, []byte(numberedLines(2000)), 0o644))
	awaitText(t, startLogging(t, distributed(settings)), out, numberedLines(2000))
}

func numberedLines(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "line %d\n", i)
	}
	return text.String()
}

// putConnector tries again, since a worker refuses changes while its group rebalances.
func putConnector(t *testing.T, worker *servetest.Process, url string, config map[string]string) {
	t.Helper()
	body, err := json.Marshal(config)
	servetest.Must(t, err)
	await(t, worker, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodPut, url, bytes.NewReader(body))
		servetest.Must(t, err)
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		if response.StatusCode >= http.StatusMultipleChoices {
			return fmt.Errorf("PUT %s: %s: %s", url, response.Status, answer)
		}
		return err
	})
}

func awaitText(t *testing.T, worker *servetest.Process, path, want string) {
	t.Helper()
	await(t, worker, func(context.Context) error {
		text, err := os.ReadFile(path)
		servetest.Must(t, err)
		if !strings.HasPrefix(want, string(text)) {
			t.Fatalf("the copy differs from the original:\n%s", text)
		}
		if len(text) < len(want) {
			return fmt.Errorf("the copy has %d of %d bytes", len(text), len(want))
		}
		return nil
	})
}
