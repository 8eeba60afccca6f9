package metrics

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe/observetest"
)

// scrapeUntil returns the first scrape that has every wanted line.
func scrapeUntil(r *observetest.Rig, wanted ...string) string {
	r.Helper()
	mux := http.NewServeMux()
	Routes(mux, r.Observer, r.Cluster.Timeline())
	for missing := wanted; ; {
		answer := httptest.NewRecorder()
		mux.ServeHTTP(answer, httptest.NewRequestWithContext(r.Ctx, http.MethodGet, "/metrics", nil))
		text := answer.Body.String()
		if answer.Code != http.StatusOK {
			r.Fatalf("status %d: %s; missing: %q", answer.Code, text, missing)
		}
		if missing = slices.DeleteFunc(slices.Clone(wanted), func(line string) bool { return strings.Contains(text, "\n"+line+"\n") }); len(missing) == 0 {
			return text
		}
	}
}

func TestAScrapeFollowsTheClusterThroughAFailure(t *testing.T) {
	t.Parallel()
	r := observetest.New(t, 3)
	r.Create("orders", [][]int32{{1, 2}, {2, 1}})
	r.Create("alone", [][]int32{{1}, {2}})
	r.Produce("orders", 0, 10)
	r.Produce("orders", 1, 3)
	r.Commit("billing", "orders", 0, 4)
	r.Commit("billing", "orders", 1, 1)
	r.Commit("billing", "alone", 0, 0)
	r.Commit("billing", "alone", 1, 0)
	stored := r.Await("sizes", observetest.Fresh).Topic("orders").Partitions
	bytesIn := fmt.Sprintf(`brokerlab_topic_bytes_in_total{topic="orders"} %d`, stored[0].Bytes+stored[1].Bytes)
	text := scrapeUntil(r, bytesIn,
		`kafka_brokers 3`,
		fmt.Sprintf(`kafka_broker_info{address=%q,id="2"} 1`, r.Cluster.Addrs()[1]),
		`kafka_topic_partitions{topic="orders"} 2`,
		`kafka_topic_partition_current_offset{partition="0",topic="orders"} 10`,
		`kafka_topic_partition_oldest_offset{partition="0",topic="orders"} 0`,
		`kafka_topic_partition_leader_is_preferred{partition="0",topic="orders"} 1`,
		`kafka_topic_partition_in_sync_replica{partition="0",topic="orders"} 2`,
		`kafka_consumergroup_members{consumergroup="billing"} 0`,
		`kafka_consumergroup_lag_sum{consumergroup="billing",topic="orders"} 8`,
		`brokerlab_topic_bytes_out_total{topic="orders"} 0`)
	if !strings.Contains(text, "\ngo_goroutines ") {
		t.Error("the process's own metrics are missing")
	}

	r.Inject("stop", "broker-1")
	text = scrapeUntil(r, bytesIn,
		`kafka_brokers 2`,
		`brokerlab_broker_reachable{id="1"} 0`,
		`brokerlab_broker_fenced{id="1"} 1`,
		`brokerlab_events_total{kind="fault"} 1`,
		`kafka_topic_partition_leader{partition="0",topic="orders"} 2`,
		`kafka_topic_partition_leader{partition="0",topic="alone"} -1`,
		`kafka_topic_partition_leader_is_preferred{partition="0",topic="orders"} 0`,
		`kafka_topic_partition_replicas{partition="0",topic="orders"} 2`,
		`kafka_topic_partition_under_replicated_partition{partition="0",topic="orders"} 1`,
		`kafka_consumergroup_current_offset_sum{consumergroup="billing",topic="orders"} 5`,
		`kafka_consumergroup_lag{consumergroup="billing",partition="0",topic="orders"} 6`,
		`kafka_consumergroup_lag{consumergroup="billing",partition="1",topic="alone"} 0`)
	for _, unknown := range []string{
		`partition_current_offset{partition="0",topic="alone"}`,
		`lag{consumergroup="billing",partition="0",topic="alone"}`,
		`lag_sum{consumergroup="billing",topic="alone"}`,
	} {
		if strings.Contains(text, unknown) {
			t.Errorf("%s is given for a partition with no leader", unknown)
		}
	}

	r.Inject("kill", "broker-2", "broker-3")
	r.Await("staleness", func(s *observe.State) bool { return s.Stale })
	if text := scrapeUntil(r, bytesIn, "brokerlab_metadata_current 0"); strings.Contains(text, "\nkafka_") {
		t.Errorf("with no broker left, the scrape is\n%s", text)
	}
}

func TestOddGroupNamesKeepLabelsOfTheirOwn(t *testing.T) {
	t.Parallel()
	r := observetest.New(t, 1)
	r.Create("orders", [][]int32{{1}})
	labels := map[string]string{
		"a\xff": `\"a\\xff\"`, "a\xfe": `\"a\\xfe\"`, `"a\xff"`: `\"\\\"a\\\\xff\\\"\"`, "two\nlines\"} 1": `two\nlines\"} 1`, "заказы": "заказы",
	}
	var wanted []string
	for group, label := range labels {
		r.Commit(group, "orders", 0, int64(len(wanted)))
		wanted = append(wanted, fmt.Sprintf(`kafka_consumergroup_current_offset{consumergroup="%s",partition="0",topic="orders"} %d`, label, len(wanted)))
	}
	scrapeUntil(r, wanted...)
}
