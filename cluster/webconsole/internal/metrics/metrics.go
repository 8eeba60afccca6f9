// Package metrics serves a cluster's state to Prometheus, under kafka_exporter's names where that has one.
package metrics

import (
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/jsonhttp"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe"
	"github.com/brokerlab/brokerlab/internal/timeline"
)

// Routes serves /metrics. Each scrape polls the cluster.
func Routes(mux *http.ServeMux, o *observe.Observer, line *timeline.Timeline) {
	process := prometheus.NewRegistry()
	process.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		state, err := o.State(r.Context())
		if err != nil {
			jsonhttp.Fail(w, err)
			return
		}
		cluster := prometheus.NewRegistry()
		cluster.MustRegister(scrape{state, line.Counts()})
		promhttp.HandlerFor(prometheus.Gatherers{process, cluster}, promhttp.HandlerOpts{}).ServeHTTP(w, r)
	})
}

// scrape is the collector of one scrape.
type scrape struct {
	state  *observe.State
	events map[string]int64
}

// Describe names nothing, which leaves the collector unchecked.
func (scrape) Describe(chan<- *prometheus.Desc) {}

// Collect leaves out every figure that is unknown, or only the last one known.
func (s scrape) Collect(metrics chan<- prometheus.Metric) {
	out := sink(metrics)
	out.cluster(s.state)
	for _, t := range s.state.Topics {
		out.topic(t, s.state.Stale)
	}
	for _, g := range s.state.Groups {
		if !g.Stale {
			out.group(g)
		}
	}
	for kind, count := range s.events {
		out.counter(events, count, kind)
	}
}

type sink chan<- prometheus.Metric

func (out sink) gauge(desc *prometheus.Desc, value int64, labels ...string) {
	out.put(desc, prometheus.GaugeValue, value, labels)
}

func (out sink) counter(desc *prometheus.Desc, value int64, labels ...string) {
	out.put(desc, prometheus.CounterValue, value, labels)
}

func (out sink) flag(desc *prometheus.Desc, set bool, labels ...string) {
	var value int64
	if set {
		value = 1
	}
	out.gauge(desc, value, labels...)
}

func (out sink) put(desc *prometheus.Desc, kind prometheus.ValueType, value int64, labels []string) {
	values := make([]string, len(labels))
	for i, label := range labels {
		values[i] = labelOf(label)
	}
	out <- prometheus.MustNewConstMetric(desc, kind, float64(value), values...)
}

// labelOf quotes a name that is not UTF-8, as Prometheus needs it to be. It also quotes one that looks quoted, so
// that two names never share a label.
func labelOf(name string) string {
	if !utf8.ValidString(name) || strings.HasPrefix(name, `"`) {
		return strconv.Quote(name)
	}
	return name
}

func decimal(number int32) string { return strconv.Itoa(int(number)) }
